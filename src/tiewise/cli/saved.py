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


def by_name(saved: Any) -> dict[str, Any]:
    """Return the results of a file that holds a list or a dict of them, and nothing if it holds one."""
    items = saved.items() if isinstance(saved, dict) else enumerate(saved, 1) if isinstance(saved, list | tuple) else ()
    return {str(name): result for name, result in items}


def load_model(path: str) -> Any:
    """Return a saved model that can draw networks."""
    if not hasattr(found := tiewise.load(path), "sample"):
        raise InputError(f"{path} holds a {type(found).__name__}, which cannot draw networks. Save one fitted model.")
    return found
