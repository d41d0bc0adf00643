"""Where a mind comes from: inheritance, mutation and genes."""
