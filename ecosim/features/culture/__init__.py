"""Learning from neighbours."""
