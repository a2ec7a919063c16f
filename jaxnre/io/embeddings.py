"""Saving and loading embeddings."""

import os
import zipfile
from pathlib import Path
from typing import Any

import jax

from jaxnre.base.errors import InputError
from jaxnre.base.mesh import gathered
from jaxnre.graph import Embedding, Ids
from jaxnre.io.archive import read_archive, write_archive
from jaxnre.io.files import PathLike, reading, replacing
lazy from jaxnre.io.frames import embedding_from_frame
lazy from jaxnre.io.text_vectors import names_of, read_vectors, write_text


def save(embedding: Embedding, path: PathLike) -> None:
    """Write an embedding in the format that the suffix names. A failed embedding is refused.

    `.npz` keeps everything. `.csv` and `.emb` (word2vec text) keep the ids, as strings, and the
    vectors. The file appears whole or not at all. With several processes, all call this and the
    first one writes.
    """
    path = Path(path)
    suffix = _suffix(path)
    embedding = gathered(embedding).check()
    if jax.process_index():
        return
    with replacing(path) as file:
        if suffix == ".npz":
            write_archive(embedding, file)
        else:
            write_text(embedding, file, suffix)


def load(path: PathLike | Any) -> Embedding:
    """Read an embedding from `.npz`, `.csv` or `.emb`, or from a data frame of vectors."""
    if hasattr(path, "columns"):
        return embedding_from_frame(path)
    path = Path(path)
    if (suffix := _suffix(path)) == ".npz":
        return read_archive(path).check()
    return read_vectors(path, suffix)


def holds_vectors(path: Path) -> bool:
    """Whether a file looks like one that `save` wrote."""
    if (suffix := path.suffix.lower()) == ".npz" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return "vectors.npy" in archive.namelist()
    if suffix == ".csv":
        with reading(path, "rb") as file:
            return bool(file.read(5) == b"id,x0")
    return suffix == ".emb"


def check_destination(path: Path, ids: Ids | None = None) -> None:
    """Raise now what `save` would raise later for this path and these ids."""
    suffix, folder = _suffix(path), path.resolve().parent
    if os.path.isdir(path) or not os.path.isdir(folder) or not os.access(folder, os.W_OK):
        raise InputError(
            f"Cannot write {path}. Name a file in a folder that exists and is writable."
        )
    if ids is not None and suffix != ".npz":
        names_of(ids, suffix)


def _suffix(path: Path) -> str:
    if path.suffix.lower() not in (".npz", ".csv", ".emb"):
        raise InputError(f"The format of {path} is unknown. End its name in .npz, .csv or .emb.")
    return path.suffix.lower()
