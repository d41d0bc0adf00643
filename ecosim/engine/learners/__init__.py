"""Ways to hold action values. `protocol` says what one must offer, and `trie` is the first."""
