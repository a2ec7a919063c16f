"""Embeddings as CSV and as word2vec text. Both hold only ids, as strings, and vectors."""

import re
from pathlib import Path
from typing import IO, Any

import jax
import numpy as np
import polars as pl

from jaxnre.base.errors import InputError
from jaxnre.graph import Embedding, Ids
from jaxnre.io.files import read_text, replacing

# What a spreadsheet would run, but not a signed number. Apostrophes in front keep this reversible.
_FORMULA = re.compile(r"'*\s*(?![+-]\d+(\.\d+)?(e[+-]\d+)?\Z)[=+\-@\t\r]")


def names_of(ids: Ids, suffix: str) -> list[str]:
    """The ids as they are written, or an error if they would not read back."""
    names = [str(node) for node in ids]
    if len(set(names)) < len(names):
        raise InputError(f"Two ids differ only in type, which {suffix} cannot show. Save as .npz.")
    if suffix == ".csv":
        return list(map(_inert, names))
    for name in names:
        if name.split() != [name]:
            raise InputError(f"{suffix} separates by spaces, so it cannot hold the id {name!r}. "
                             "Save as .npz or .csv.")  # fmt: skip
    return names


def _inert(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text


def write_table(columns: dict[str, list[Any]], path: Path) -> None:
    """Write a CSV file, in which nothing is a formula."""
    texts = {name: [_inert(str(x)) for x in values] for name, values in columns.items()}
    with replacing(path) as file:
        pl.DataFrame(texts).write_csv(file)


def write_text(embedding: Embedding, file: IO[bytes], suffix: str) -> None:
    """Write one line per node, with the shortest digits that read back as the same float32."""
    names = pl.Series("id", names_of(embedding.ids, suffix))
    table = embedding.anonymous().to_polars().with_columns(names)
    if not np.isfinite(embedding.vectors).all():
        raise InputError(f"{suffix} cannot hold NaN or infinity. Save the vectors as .npz.")
    if suffix == ".csv":
        table.write_csv(file)
    else:
        file.write(f"{table.height} {embedding.dim}\n".encode())
        file.flush()
        table.write_csv(file, separator=" ", include_header=False, quote_style="never")


def read_vectors(path: Path, suffix: str) -> Embedding:
    """Read what `write_text` wrote, or gensim's `save_word2vec_format`."""
    first, _, rest = read_text(path).partition("\n")
    if not rest.endswith("\n"):
        raise InputError(
            f"{path} is cut short, or its last line does not end. End it, or save again."
        )
    layout: dict[str, Any] = {"has_header": False}
    if suffix == ".csv":
        _check_header(path, first)
        width = first.count(",")
    else:
        rest, width = rest.replace(" \n", "\n"), rest[: rest.index("\n")].rstrip().count(" ")
        layout |= {"separator": " ", "quote_char": None}
    schema = {"id": pl.String} | {str(k): pl.Float32 for k in range(width)}
    try:
        table = pl.read_csv(rest.rstrip("\n").encode(), schema=schema, **layout)
        shape = (table.height, width) if suffix == ".csv" else tuple(map(int, first.split()))
        vectors = table[:, 1:].to_numpy()
        if vectors.shape != shape or not vectors.size or not np.isfinite(vectors).all():
            raise ValueError
    except pl.exceptions.PolarsError, ValueError:
        raise InputError(
            f"{path} is cut short, or has a line that is not an id and {width or 'its'} finite "
            "numbers. Correct it, or save it again."
        ) from None
    names = table[:, 0].fill_null("").to_list()
    if suffix == ".csv":
        names = [name.removeprefix("'") if _FORMULA.match(name) else name for name in names]
    return Embedding(jax.device_put(vectors), Ids(names))


def _check_header(path: Path, line: str) -> None:
    """Refuse a table whose first column may not be the ids."""
    names = [name.strip('" ').lower() for name in line.split(",")]
    if (
        not names[1:]
        or not re.fullmatch(r"|(node)?[_ ]?id|node|name", names[0])
        or "id" in names[1:]
    ):
        raise InputError(
            f"{path} starts with {line[:40]!r}. Vectors need commas between cells, and a header "
            "whose first column is `id`. From pandas, save no index beside a column of ids."
        )
