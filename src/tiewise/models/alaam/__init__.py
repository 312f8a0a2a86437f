"""Autologistic actor attribute models: a binary outcome of each actor, given a fixed network."""
