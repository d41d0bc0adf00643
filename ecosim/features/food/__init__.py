"""Foods, and how they grow."""
