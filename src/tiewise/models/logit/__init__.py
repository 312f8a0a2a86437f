"""Logistic regression on the pairs of a network."""

from tiewise.models.logit.fit import LogitFit, logit

__all__ = ["LogitFit", "logit"]
