"""Exponential random graph models: their sample spaces, samplers, estimator and likelihood."""
