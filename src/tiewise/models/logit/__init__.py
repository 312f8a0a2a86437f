"""Logistic regression on the pairs of a network."""

from tiewise.models.logit.fit import LogitFit, logit, pseudo_likelihood

__all__ = ["LogitFit", "logit", "pseudo_likelihood"]
