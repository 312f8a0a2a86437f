"""The second generation: a tie depends on the tie back."""

from typing import Any

from tiewise.errors import InputError
from tiewise.network import Network
from tiewise.terms.attributes import matching
from tiewise.terms.definition import DIRECTED, Generation, Statistics, define
from tiewise.terms.products import Factor, Product, gap


def _within(net: Network, attr: Any, diff: Any, levels: Any) -> tuple[list[str], list[str], tuple[Factor, ...]]:
    if attr is None:
        if diff is not False or levels is not None:
            raise InputError("diff and levels need an attribute. Name one, or remove them.")
        return [""], [""], ()
    labels, words, factors = matching(net, attr, diff, levels)
    return [f".{label}" for label in labels], [f", {word}" for word in words], factors


@define("mutual", (DIRECTED,), Generation.DYADIC)
def mutual(net: Network, same: Any = None, *, diff: Any = False, levels: Any = None) -> Statistics:
    """Pairs with a tie in each direction; with `same`, only those whose nodes match."""
    labels, words, factors = _within(net, same, diff, levels)
    names = [f"mutual{'.same' * diff}{label}" for label in labels]
    return Statistics(names, [f"reciprocity{word}" for word in words], [Product(factors, reciprocal=True)])


@define("asymmetric", (DIRECTED,), Generation.DYADIC)
def asymmetric(net: Network, attr: Any = None, diff: Any = False, *, levels: Any = None) -> Statistics:
    """Pairs with a tie in one direction only; with an attribute, only those whose nodes match."""
    labels, words, factors = _within(net, attr, diff, levels)
    products = [Product(factors), Product((*factors, gap(0, 2)), reciprocal=True)]
    return Statistics([f"asymmetric{x}" for x in labels], [f"unreturned ties{word}" for word in words], products)
