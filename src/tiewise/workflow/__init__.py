"""The study: from a researcher's hypotheses to verdicts, by calls on the layers below."""

from tiewise.workflow.run import study

__all__ = ["study"]
