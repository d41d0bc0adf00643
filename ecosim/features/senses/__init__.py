"""What an animal sees and feels."""
