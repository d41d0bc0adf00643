"""Traits, and the Price equation that splits their change."""
