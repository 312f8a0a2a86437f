"""Saving and loading results."""

import io
import json
import zipfile
from functools import cache
from typing import Any

import numpy as np

from tiewise.errors import InputError, TiewiseError
from tiewise.io import files
from tiewise.io.saved import schema
from tiewise.io.saved.decode import Decoder
from tiewise.io.saved.encode import Encoder
from tiewise.limits import MAX_EXPANDED_BYTES
from tiewise.results import Result, upward

FORMAT, VERSION, MANIFEST = "tiewise", 2, "manifest.json"


def save(result: Any, path: files.FilePath) -> None:
    """Write a result with its data, formula and seed, whole or not at all. :func:`load` reads it.

    Args:
        result: Any result, or a list or a dict of them.
        path: The file to write: a zip archive of JSON and NumPy arrays, which holds no code.

    >>> import tempfile, tiewise as tw
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tw.save({"families": tw.datasets.load("florentine")}, f"{folder}/data.tiewise")
    ...     list(tw.load(f"{folder}/data.tiewise"))
    ['families']
    """
    from importlib.metadata import version  # slow to import, and loading needs none

    encoder = Encoder()
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": {"tiewise": upward.version, **{name: version(name) for name in ("numpy", "numba")}},
        "result": encoder(result),
        "objects": encoder.objects,
    }
    with files.replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        room = MAX_EXPANDED_BYTES // 10

        def add(name: str, data: bytes | memoryview) -> None:
            """Only the first megabytes are compressed, so that loading can bound what any file expands to."""
            nonlocal room
            packed = len(data) <= room
            room -= len(data) * packed
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED if packed else zipfile.ZIP_STORED, 1)

        add(MANIFEST, json.dumps(manifest, allow_nan=False, separators=(",", ":")).encode())
        for number, array in enumerate(encoder.arrays):
            buffer = io.BytesIO()
            np.lib.format.write_array(buffer, np.asarray(array, order="C"), (1, 0), allow_pickle=False)
            add(f"arrays/{number}.npy", buffer.getbuffer())


def load(path: files.FilePath) -> Result | list[Any] | dict[Any, Any]:
    """Read a file that :func:`save` wrote, in this release or an earlier one. Nothing in the file is run.

    Args:
        path: The saved file. A damaged one raises InputError.

    Returns:
        Whatever was saved: a result, or a list or a dict of them.

    >>> import tempfile, tiewise as tw
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tw.ergm(tw.datasets.load("florentine"), "edges").save(f"{folder}/fit.tiewise")
    ...     tw.load(f"{folder}/fit.tiewise").formula
    'edges'
    """
    file = files.as_path(path)
    with files.naming(path):
        if not file.is_file():
            raise InputError("There is no such file. Check the path.")
        try:
            with zipfile.ZipFile(file) as archive:
                return _load(archive, file.stat().st_size)
        except TiewiseError:
            raise
        except Exception as error:
            raise InputError(
                f"This is not a whole file written by tiewise.save ({type(error).__name__}: {error!s:.120}). Save the "
                "result again; for a file of network data, use tiewise.read."
            ) from error


def _load(archive: zipfile.ZipFile, size: int) -> Any:
    if sum(member.file_size for member in archive.infolist()) > size + MAX_EXPANDED_BYTES // 10:
        raise ValueError("it expands past the limit")

    def member(name: str) -> bytes:
        info = archive.getinfo(name)
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("unknown compression")
        with archive.open(info) as stream:
            return stream.read(info.file_size + 1)

    @cache
    def array(number: int) -> np.ndarray:
        stream = io.BytesIO(data := member(f"arrays/{number:d}.npy"))
        np.lib.format.read_magic(stream)
        shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
        if fortran or dtype.kind not in "biufcmM" or max(shape, default=0) > 2**31:
            raise ValueError("an array is not of plain numbers")
        return np.frombuffer(data, dtype, offset=stream.tell()).reshape(shape).astype(dtype.newbyteorder("="))

    manifest = json.loads(member(MANIFEST))
    if manifest["format"] != FORMAT:
        raise ValueError("another program's manifest")
    if manifest["version"] not in (1, VERSION):
        raise InputError(
            f"The file has format version {manifest['version']!r:.20}, and tiewise {upward.version} reads up to "
            f"version {VERSION}. Upgrade tiewise."
        )
    read = schema.read_record
    if manifest["version"] == 1:
        from tiewise.io.saved.version1 import read_record as read  # it loads the terms, which other files do not need
    return Decoder(array, manifest["objects"], read)(manifest["result"])
