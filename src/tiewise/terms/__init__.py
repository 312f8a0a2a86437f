"""Formulas and change statistics."""
