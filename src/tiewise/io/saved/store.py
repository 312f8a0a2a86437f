"""Saving and loading results."""

import io
import json
import zipfile
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

import tiewise
from tiewise.errors import InputError, TiewiseError
from tiewise.io import files
from tiewise.io.saved.decode import Decoder
from tiewise.io.saved.encode import Encoder
from tiewise.limits import MAX_EXPANDED_BYTES

FORMAT, VERSION, MANIFEST = "tiewise", 1, "manifest.json"


def save(result: Any, path: files.FilePath) -> None:
    """Write a result, or a list or dict of results, with its data, formula and seed. :func:`load` reads it.

    The file is written whole or not at all. It is a zip archive of JSON and NumPy arrays, and holds no code.
    """
    encoder = Encoder()
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": {"tiewise": tiewise.__version__, **{name: version(name) for name in ("numpy", "numba")}},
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


def load(path: files.FilePath) -> Any:
    """Read what :func:`save` wrote. Nothing in the file is run."""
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
    if manifest["version"] != VERSION:
        raise InputError(
            f"The file has format version {manifest['version']!r:.20}, and tiewise {tiewise.__version__} reads version "
            f"{VERSION}. Upgrade tiewise."
        )
    return Decoder(array, manifest["objects"])(manifest["result"])
