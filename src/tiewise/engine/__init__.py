"""Compiled graph state, random streams, the compile policy and the splitting of work."""
