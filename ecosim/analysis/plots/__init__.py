"""Figures. Each function draws on the `ax` that it is given, or on new axes, and returns it."""
