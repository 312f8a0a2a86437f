"""Limits on input, set above real use. Anything past one is refused before memory is spent on it."""

MAX_NODES = 20_000_000
MAX_FORMULA_LENGTH = 20_000
MAX_FORMULA_DEPTH = 20
MAX_COEFFICIENTS = 5_000
MAX_DRAWS = 10_000_000
