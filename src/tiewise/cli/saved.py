"""Models by their names on the command line, and saved ones."""

from typing import Any

import tiewise
from tiewise.errors import InputError

RANDOM_GRAPHS = {
    "bernoulli": "Bernoulli",
    "ties": "FixedTies",
    "dyads": "FixedDyads",
    "configuration": "Configuration",
    "stubs": "StubMatching",
    "small-world": "SmallWorld",
}


def load_model(path: str) -> Any:
    """Return a saved model that can draw networks."""
    if not hasattr(found := tiewise.load(path), "sample"):
        raise InputError(f"{path} holds a {type(found).__name__}, which cannot draw networks. Save one fitted model.")
    return found
