"""Bytes and text from files, within limits, and files written whole or not at all."""

import bz2
import gzip
import io
import lzma
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tiewise.errors import InputError, TiewiseError
from tiewise.limits import MAX_EXPANDED_BYTES

FilePath = str | os.PathLike[str]
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "cp1250", "cp1251"]
_PACKERS = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def as_path(path: Any) -> Path:
    """Return a path that the user gave."""
    if not is_path(path) or "\0" in str(path):
        raise InputError(f"Expected the path of a file, not {path!r:.60}.")
    return Path(os.path.expanduser(path))


@contextmanager
def naming(source: object, beside: object = None) -> Iterator[None]:
    """Put the file's name before the message of any error about it."""
    try:
        yield
    except InputError as error:
        names = " with ".join(str(path) for path in (source, beside) if is_path(path))
        if not names or getattr(error, "named", False):
            raise
        named = type(error)(f"{names}: {error}")
        named.named = True  # type: ignore[attr-defined]
        raise named from error.__cause__


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Report whatever another library's parser raises as a fault in the file."""
    try:
        yield
    except TiewiseError:
        raise
    except Exception as error:
        cause = str(error)[:200] or type(error).__name__
        raise InputError(f"This cannot be read as {what}: {cause}. Correct the file, or export it again.") from error


def check_expanded(size: int) -> None:
    """Refuse compressed or XML content past the limit."""
    if size > MAX_EXPANDED_BYTES:
        raise InputError(
            f"The content expands past the limit of {MAX_EXPANDED_BYTES // 10**6:,} MB. "
            "Give a network this large as a plain CSV edge list."
        )


def contents(path: FilePath) -> bytes:
    """Return the bytes of a file, unpacked if it is compressed with gzip, bzip2 or xz."""
    file = as_path(path)
    try:
        if file.is_char_device() and str(file) != "/dev/stdin":
            raise InputError("This is a device, not a file. Check the path.")
        data = file.read_bytes()
    except OSError as error:
        raise InputError(f"The file cannot be opened ({error.strerror}). Check the path.") from error
    if unpack := _packer(data):
        with parsing("a compressed file"), unpack(io.BytesIO(data)) as stream:
            data = stream.read(MAX_EXPANDED_BYTES + 1)
        check_expanded(len(data))
    if _packer(data):
        raise InputError("The file is compressed twice. Unpack it first.")
    if not data or data.isspace():
        raise InputError("The file is empty. Export the data again.")
    return data


def _packer(data: bytes) -> Any:
    return next((opener for magic, opener in _PACKERS.items() if data.startswith(magic)), None)


def suffix(path: FilePath) -> str:
    """Return the lower-case extension, looking past that of a compressed file."""
    endings = [ending.lower() for ending in as_path(path).suffixes if ending.lower() not in (".gz", ".bz2", ".xz")]
    return endings[-1] if endings else ""


def decode(data: bytes, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    """Return the text with plain line ends, and a note if its encoding is one that cannot be told for certain."""
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=[encoding] if encoding else _ENCODINGS, threshold=100)
    found = min(matches, key=_rank, default=None)
    if found is None:
        raise InputError("This is not text in the encoding expected. Name the right one with encoding= (--encoding).")
    text = str(found).removeprefix("\ufeff").rstrip("\x1a")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"Line {line} has a NUL character, so this is not plain text. Export the data as CSV.")
    doubtful = not encoding and found.encoding.startswith("cp") and not text.isascii()
    note = f"The text was read as {found.encoding}. If names look wrong, give encoding= (--encoding)."
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text, (note,) * doubtful


def _rank(match: Any) -> tuple[Any, ...]:
    """A short list of names tells no language, so between Windows code pages the Western one has the benefit."""
    language = match.coherence * (len(match.raw) > 10_000) + 0.03 * ("cp1252" in match.could_be_from_charset)
    return (
        match.encoding.startswith("utf_16") != (b"\0" in match.raw),
        match.encoding != "utf_8",
        round(match.chaos, 2),
        -language,
    )


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a temporary file beside ``path``, which takes its place only if the block succeeds."""
    target = Path(os.path.realpath(as_path(path)))
    draft = target.parent / f".{secrets.token_hex(8)}{target.suffix}"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path} is not an ordinary file. Give the name of a file to write.")
        draft.touch(exist_ok=False)
        try:
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written ({error.strerror}). Check the folder and its free space."
        ) from error
