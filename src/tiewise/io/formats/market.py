"""Matrix Market files."""

import io
from dataclasses import replace

from tiewise.errors import InputError
from tiewise.io.files import parsing
from tiewise.network.labels import numbered
from tiewise.network.listing import Listing, from_matrix


def is_market(text: str) -> bool:
    return text[:20].lstrip("%").lower().startswith("matrixmarket")


def read(text: str, two_mode: bool | None) -> Listing:
    """A rectangular matrix has two modes."""
    from scipy.io import mminfo, mmread

    data = f"%%{text.lstrip('%')}\n".encode()
    with parsing("Matrix Market"):
        rows, columns, entries, _, _, symmetry = mminfo(io.BytesIO(data))
        numbered(max(rows, columns))
        if not 0 <= entries <= 2 * len(data) or (symmetry != "general" and rows != columns):
            raise InputError(f"The size line ({rows}, {columns}, {entries}) does not suit the file. Correct it.")
        matrix = mmread(io.BytesIO(data))
    listing = from_matrix(matrix, two_mode=two_mode or rows != columns)
    return replace(listing, directed=False) if symmetry == "symmetric" else listing
