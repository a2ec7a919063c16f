"""Opening files, with errors that say what to do."""

import bz2
import contextlib
import gzip
import lzma
import os
import secrets
import shutil
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from jaxnre.base.errors import InputError

PathLike = str | os.PathLike[str]

_OPENERS: dict[str, Callable[..., IO[Any]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def format_of(path: Path) -> str:
    """The suffix that names a file's format: `.csv` for `edges.CSV.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


@contextlib.contextmanager
def reading(path: Path, mode: str, **options: Any) -> Iterator[IO[Any]]:
    """Open a file, compressed if its suffix says so."""
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, mode, **options) as file:
            yield file
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"Cannot read {path}: {cause}. Check the path, and that the file is whole."
        ) from None


def read_text(path: Path, encoding: str = "utf-8-sig") -> str:
    """A file's text, with every kind of line ending as a newline."""
    try:
        with reading(path, "rt", encoding=encoding) as file:
            return str(file.read())
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path} cannot be read as {encoding.removesuffix('-sig')} text ({error}). Save it as "
            "UTF-8 text, or name its `encoding`, such as utf-16 or cp1252."
        ) from None


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all. Until then, an existing one is untouched."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
