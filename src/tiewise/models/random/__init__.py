"""The classic random graph models. Each is built from parameters, or from a network by ``fit``."""

from tiewise.models.random.bernoulli import Bernoulli
from tiewise.models.random.configuration import Configuration
from tiewise.models.random.fixed import FixedDyads, FixedTies
from tiewise.models.random.small_world import SmallWorld
from tiewise.models.random.stubs import StubMatching

__all__ = ["Bernoulli", "Configuration", "FixedDyads", "FixedTies", "SmallWorld", "StubMatching"]
