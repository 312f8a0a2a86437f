"""Probability distributions over graphs. Each can be fitted and sampled."""
