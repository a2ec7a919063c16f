"""Opening files, with errors that say what to do."""

import bz2
import contextlib
import gzip
import io
import lzma
import os
import re
import secrets
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import psutil

from jaxnre.base.errors import InputError, JaxnreError, TooLargeError

PathLike = str | os.PathLike[str]

_OPENERS: dict[str, Callable[..., IO[Any]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError
_NO_DATA = re.compile(r"(^|/)(\.[^/]|__MACOSX|readme|licen[cs]e|meta\.|ent\.)", re.I)
_BYTES_TO_PARSE = 12  # of memory, for each byte of a file

MAX_BYTES = 2**32 - 2**10


def format_of(path: Path) -> str:
    """The suffix that names a file's format: `.csv` for `edges.CSV.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


@contextlib.contextmanager
def reading(path: Path, mode: str, **options: Any) -> Iterator[IO[Any]]:
    """Open a file, compressed if its suffix says so."""
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, mode, **options) as file:
            yield file
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"Cannot read {path}: {cause}. Check the path, and that the file is whole."
        ) from None


def read_bytes(path: Path, member: str | None = None) -> tuple[Path, bytes]:
    """A file's name and contents or, for a zip or tar archive, those of the data in it."""
    with reading(path, "rb") as file:
        if format_of(path) == ".zip":
            with zipfile.ZipFile(file) as zipped:
                sizes = {x.filename: x.file_size for x in zipped.infolist() if not x.is_dir()}
                name = _member(path, sizes, member)
                return path / name, _limited(path, zipped.open(name), sizes[name])
        if format_of(path) in (".tar", ".tgz"):
            with tarfile.open(fileobj=file) as tarred:
                sizes = {x.name: x.size for x in tarred if x.isfile()}
                name = _member(path, sizes, member)
                return path / name, _limited(path, tarred.extractfile(name), sizes[name])
        return path, _limited(path, file, path.stat().st_size)


def _member(path: Path, sizes: dict[str, int], wanted: str | None) -> str:
    names = [name for name in sizes if wanted in (name, Path(name).name)]
    if wanted is None:
        names = [name for name in sizes if not _NO_DATA.search(name)]
    if len(names) != 1:
        listing = ", ".join(list(sizes)[:10]) or "no files"
        raise InputError(f"{path} holds {listing}. Name the one to read as `member`.")
    return names[0]


def _limited(path: Path, file: Any, size: int) -> bytes:
    """Read a file, given a lower bound on its size, but stop where it could not be worked on."""
    limit = min(psutil.virtual_memory().available // _BYTES_TO_PARSE, MAX_BYTES)
    if size <= limit and len(data := file.read(limit + 1)) <= limit:
        return bytes(data)
    raise TooLargeError(
        f"{path} holds more than {limit / 2**30:.1f} GiB, the most that can be read here: a "
        "twelfth of the free memory, and under 4 GiB. Read it in parts, for `from_edges`."
    )


def decode(name: PathLike, data: bytes, encoding: str = "utf-8-sig") -> str:
    """Bytes as text, with every kind of line ending as a newline."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{name} cannot be read as {encoding.removesuffix('-sig')} text ({error}). Save it as "
            "UTF-8 text, or name its `encoding`, such as utf-16 or cp1252."
        ) from None


def read_text(path: Path, encoding: str = "utf-8-sig") -> str:
    """A file's text."""
    return decode(*read_bytes(path), encoding)


@contextlib.contextmanager
def parsing(name: PathLike, kind: str, remedy: str = "Save it again") -> Iterator[None]:
    """Turn whatever another library's parser raises, which is of many kinds, into a clear error."""
    try:
        yield
    except JaxnreError, MemoryError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        raise InputError(f"{name} cannot be read as {kind} ({cause}). {remedy}.") from None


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
