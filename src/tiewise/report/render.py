"""Turn a result's summary into text."""

from tiewise.results import Result, Summary, Table


def render(result: Result | Summary, style: str = "text") -> str:
    """Return the result as text."""
    summary = result.summary() if isinstance(result, Result) else result
    parts = [summary.title]
    for block in summary.blocks:
        if isinstance(block, Table):
            parts.append(f"{block.title}\n{block.frame.to_string(na_rep='')}".lstrip("\n"))
        else:
            parts.append(block if isinstance(block, str) else render(block, style))
    return "\n\n".join(parts)
