"""Instruments that tell natural selection from learning."""
