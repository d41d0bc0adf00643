"""The animals in one shared cell, kept so that the youngest of each species is at hand.

Those of one species form a pairing heap (Fredman, Sedgewick, Sleator and Tarjan, 1986), so joining
or leaving a crowd takes amortised logarithmic time. The heaps' roots are chained by `below`,
youngest first. Only the order of ids shows from outside, so a checkpoint need not hold the shape.
Every argument and result here is a slot, or NOBODY.
"""

from ecosim.engine.native import inline, routine
from ecosim.engine.rules.constants import NOBODY
from ecosim.engine.rules.state import State


@inline
def root_of(s: State, top: int, species: int) -> int:
    while top != NOBODY and s.animals[top].species != species:
        top = s.animals[top].below
    return top


@inline
def unlink(s: State, top: int, root: int) -> int:
    """Take a root out of the chain. Returns the chain's new top."""
    if root == NOBODY:
        return top
    if root == top:
        return s.animals[top].below
    above = s.animals[top]
    while above.below != root:
        above = s.animals[above.below]
    above.below = s.animals[root].below
    return top


@inline
def link(s: State, top: int, root: int) -> int:
    """Put a root into the chain. Returns the chain's new top."""
    if root == NOBODY:
        return top
    a = s.animals[root]
    if top == NOBODY or s.animals[top].id < a.id:
        a.below = top
        return root
    above = s.animals[top]
    while above.below != NOBODY and s.animals[above.below].id > a.id:
        above = s.animals[above.below]
    a.below, above.below = above.below, root
    return top


@routine
def _meld(s: State, root: int, other: int) -> int:
    """The older of two roots becomes the first child of the younger."""
    if root == NOBODY or other == NOBODY:
        return max(root, other)
    if s.animals[root].id < s.animals[other].id:
        root, other = other, root
    parent, child = s.crowds[root], s.crowds[other]
    child.next, child.previous = parent.child, root
    if parent.child != NOBODY:
        s.crowds[parent.child].previous = other
    parent.child = other
    return root


@inline
def _meld_siblings(s: State, first: int) -> int:
    """In pairs from the first on, and then those pairs from the last back."""
    pairs = root = NOBODY
    while first != NOBODY:
        second = s.crowds[first].next
        rest = NOBODY if second == NOBODY else s.crowds[second].next
        pair = _meld(s, first, second)
        s.crowds[pair].next = pairs
        pairs, first = pair, rest
    while pairs != NOBODY:
        rest = s.crowds[pairs].next
        root, pairs = _meld(s, root, pairs), rest
    return root


@inline
def add(s: State, root: int, slot: int) -> int:
    """Add an animal to a heap. Returns the heap's new root."""
    s.crowds[slot].child = NOBODY
    return _meld(s, root, slot)


@inline
def remove(s: State, root: int, slot: int) -> int:
    """Take an animal out of a heap. Returns the heap's new root."""
    links = s.crowds[slot]
    rest = _meld_siblings(s, links.child)
    if slot == root:
        return rest
    before = s.crowds[links.previous]  # its parent if it is a first child, or else a sibling
    if before.child == slot:
        before.child = links.next
    else:
        before.next = links.next
    if links.next != NOBODY:
        s.crowds[links.next].previous = links.previous
    return _meld(s, root, rest)
