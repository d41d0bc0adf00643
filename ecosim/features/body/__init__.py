"""Moving, eating, energy, birth, dispersal and death."""
