"""Who eats whom, and catching prey."""
