"""Why do these ties exist? Tests and models for social networks.

Names load on first use, so that importing the package costs nothing and compiles nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "errors": ["TiewiseError", "InputError", "FormulaError", "EstimationError", "DegenerateModelError"],
    "network": ["Network", "Panel"],
    "io": ["read", "read_panel", "write", "save", "load", "export"],
    "measures.summaries": ["describe", "mixing", "triad_census"],
    "terms.design": ["statistics"],
    "terms.custom": ["term"],
    "models.random": ["Bernoulli", "FixedTies", "FixedDyads", "Configuration", "StubMatching", "SmallWorld"],
    "models.logit": ["logit"],
    "models.ergm.api": ["ergm"],
    "models.ergm.model": ["ERGM"],
    "models.ergm.by_group": ["ergm_by_group"],
    "models.alaam.fit": ["alaam"],
    "models.imputation.imputations": ["impute"],
    "models.saom": ["saom", "saom_by_group", "SAOM"],
    "models.meta": ["meta_analysis"],
    "inference.homophily": ["homophily_test"],
    "inference.qap": ["qap"],
    "inference.correlation": ["qap_correlation"],
    "inference.cug": ["cug_test"],
    "inference.gof": ["gof"],
    "inference.compare": ["compare", "lr_test"],
    "report.tables": ["table"],
    "report.plots": ["plot"],
    "report.render": ["render"],
    "report.files": ["render_to"],
    "workflow": ["study"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted([*_HOME_OF, "datasets"])

if TYPE_CHECKING:
    pass


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("tiewise.datasets")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'tiewise' has no attribute {name!r}")
    return getattr(import_module(f"tiewise.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
