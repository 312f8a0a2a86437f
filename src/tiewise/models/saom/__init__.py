"""Stochastic actor-oriented models of networks and behaviours observed over time."""

from tiewise.models.saom.fitting import saom, saom_by_group
from tiewise.models.saom.model import SAOM

__all__ = ["SAOM", "saom", "saom_by_group"]
