"""Networks and panels: labels, attributes and masks."""

from tiewise.network.network import Network, analysable
from tiewise.network.panel import Panel

__all__ = ["Network", "Panel", "analysable"]
