"""Formulas and change statistics, with a module for each family of terms."""
