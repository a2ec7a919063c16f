"""A column of times."""

import itertools
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from jaxnre.graph.times import exact_times
from jaxnre.io.records import Records

ISO_DATE = r"^\d{4}-\d\d-\d\d"
_PACKED_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([0-2]\d([0-5]\d){2})?$"
_REMEDY = "write dates like 2024-01-31 13:05"


def with_clock_times(records: Records) -> Records:
    """The records with a column of dates and the times of day that follow it as one."""
    cells, names = records.table.cells, list(records.names)
    for k, (date, clock) in enumerate(itertools.pairwise(cells.head(100))):
        if _all_like(date, f"{ISO_DATE}$") and _all_like(clock, r"^\d\d:\d\d"):
            cells = cells.with_columns(pl.col(date.name) + "T" + pl.col(clock.name)).drop(
                clock.name
            )
            values = records.values and records.values | {names[k]: cells[date.name].to_numpy()}
            return Records(
                records.table._replace(cells=cells), names[: k + 1] + names[k + 2 :], values
            )
    return records


def _all_like(cells: pl.Series, pattern: str) -> bool:
    return bool(cells.str.contains(pattern).all(ignore_nulls=False))


def read_times(records: Records, column: int) -> np.ndarray:
    """Numbers or ISO dates, without loss down to the nanosecond."""
    table, cells = records.table, records.table.cells[:, column]
    table.refuse(cells.is_null(), "the time is missing. Fill it in, or delete the line")
    if records.values and (own := records.values[records.names[column]]).dtype.kind in "Mmf":
        return exact_times(own)
    if cells.str.contains(_PACKED_DATE).all():
        cells = cells.str.replace(r"(....)(..)(..)", "$1-$2-${3}T").str.strip_chars_end("T")
    if not (whole := cells.cast(pl.Int64, strict=False)).has_nulls():
        return whole.to_numpy()
    if cells.str.contains(ISO_DATE).any():
        return _dates(records, cells)
    numbers = table.numbers(cells.name, "the time", _REMEDY)
    table.refuse(~numbers.is_finite(), "the time is not finite. Correct it, or delete the line")
    if cells.str.len_bytes().max() <= 16:  # type: ignore[operator]
        return numbers.to_numpy()
    exact = cells.str.replace(",", ".").cast(pl.Decimal(38, 9), strict=False).to_physical()
    exact = exact.cast(pl.Int64, strict=False)
    if exact.has_nulls() or exact.n_unique() <= numbers.n_unique():
        return numbers.to_numpy()
    return exact.to_numpy().astype("M8[ns]")  # Unix seconds with more digits than float64 has


def _dates(records: Records, cells: pl.Series) -> np.ndarray:
    table, distinct = records.table, cells.unique().sort()
    places = distinct.search_sorted(cells)
    dates = [_date(cell) for cell in distinct]
    unread = pl.Series([date is None for date in dates]).gather(places)
    table.refuse(unread, "this is no date. Write it like 2024-01-31 13:05")
    zoned = pl.Series([date.tzinfo is not None for date in dates]).gather(places)
    table.refuse(zoned != zoned[0], "only some dates have a time zone. Give all one, or none")
    times = exact_times(dates)
    finer = distinct.str.extract(r"[.,]\d{6}(\d{1,3})").str.pad_end(3, "0").cast(pl.Int64)
    if finer.sum():
        times = times + finer.fill_null(0).to_numpy().astype("m8[ns]")
    return times[places.to_numpy()]


def _date(text: str) -> Any:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None
