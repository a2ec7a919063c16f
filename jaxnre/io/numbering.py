"""Giving each id in a table of text its row."""

import numpy as np
import polars as pl

from jaxnre.graph import Ids

_LINES_AT_A_TIME = 2**16  # so that the work stays in cache


def number_ids(cells: pl.DataFrame) -> tuple[Ids, np.ndarray]:
    """The ids in some columns, by first appearance, and each column as rows. Null becomes -1."""
    height, width = cells.shape
    codes = _whole_numbers(cells)
    if codes is None:
        categories = pl.Categorical(pl.Categories.random())
        codes = cells.select(pl.all().cast(categories).to_physical().cast(pl.Int32).fill_null(-1))
    row_of = np.full(max(codes.max().row(0)) + 2, -2, np.int32)  # -2 for those not yet seen
    row_of[-1], count, places = -1, 0, []
    rows = np.empty((height, width), np.int32)
    for start in range(0, height, _LINES_AT_A_TIME):
        ends = codes.slice(start, _LINES_AT_A_TIME).to_numpy(order="c").ravel()
        found = row_of.take(ends)
        new = np.flatnonzero(found == -2)
        first = new[np.sort(np.unique(ends[new], return_index=True)[1])]
        row_of[ends[first]] = count + np.arange(len(first))
        found[new], count = row_of[ends[new]], count + len(first)
        rows[start : start + _LINES_AT_A_TIME] = found.reshape(-1, width)
        places.append(first % width * height + first // width + start)
    return Ids(pl.concat(cells.get_columns()).gather(np.concatenate(places)).to_list()), rows.T


def _whole_numbers(cells: pl.DataFrame) -> pl.DataFrame | None:
    """The ids as numbers, which spares hashing them, if each is a small number written plainly."""
    for part in cells.head(100), cells:
        numbers = part.select(pl.all().cast(pl.UInt32, strict=False))
        if any(column.has_nulls() for column in numbers):
            return None
    if (top := max(numbers.max().row(0))) > min(8 * cells.height, 2**30):
        return None
    # 007 and +7 are longer than the digits of 7.
    tens = [
        (pl.all() >= 10**k).sum().cast(pl.Int64).name.suffix(f" {k}") for k in range(len(str(top)))
    ]
    digits = sum(numbers.select((pl.all() == 0).sum(), *tens).row(0))
    written = sum(cells.select(pl.all().str.len_bytes().sum()).row(0))
    return numbers if digits == written else None
