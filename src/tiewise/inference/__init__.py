"""Tests, goodness of fit and comparison. They take any model."""
