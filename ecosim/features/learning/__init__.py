"""Rewards, choosing an action, and learning from its outcome."""
