"""Q tables, as tries that relatives share. Only this folder knows of blocks and leaves."""
