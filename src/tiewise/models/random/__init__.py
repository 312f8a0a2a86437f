"""The classic random graph models. Each is built from parameters, or from a network by ``fit``."""
