"""Whole-graph measures."""
