"""Reading logs of cascades."""

import re
from typing import Any

from jaxnre.base.errors import InputError
from jaxnre.graph import CascadeLog, from_cascades
from jaxnre.graph.cascade_logs import log_of_rows
from jaxnre.io.files import PathLike
lazy from jaxnre.io.records import Text, as_records, read_source
lazy from jaxnre.io.table import data_lines
lazy from jaxnre.io.times import read_times

_ROLES = {
    "cascade": r"(cascade|item|post|story|thread|message|tweet|url|hashtag|topic|meme)(id|name)?",
    "user": r"(user|node|account|author|member|adopter)(id|name)?",
    "time": r"time(stamp)?|date(time)?|t|ts|when|createdat|\w+time",
}
_ITEMS = r"(\S+ +)?[^\s,]+ +-?[\d.]+(, *[^\s,]+ +-?[\d.]+)*,? *"


def read_cascades(
    path: PathLike | Any,
    *,
    cascade: str | None = None,
    user: str | None = None,
    time: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    comments: str = "#%",
    encoding: str = "utf-8-sig",
) -> CascadeLog:
    """Read who joined which cascade when. See `from_cascades`.

    Args:
        path: A table with a row for each entry, as delimited text, a workbook, Parquet or a frame.
            Without a header, its columns are the cascade, the user and the time. Or else a cascade
            a line, as `user time,user time`, where a first item `source user time` is two users.
        cascade: The name of that column or, without a header, its number from 1.
        user: Likewise.
        time: Likewise. Times are numbers, or ISO dates, which are taken in seconds.
        header: As in `read_graph`, like the settings below.
        delimiter: One character.
        comments: The characters that start a comment.
        encoding: The encoding of the text.
    """
    found = read_source(path, encoding)
    if (
        isinstance(found, Text)
        and delimiter is None
        and (listed := _cascade_a_line(*found, comments))
    ):
        return from_cascades(listed)
    records = as_records(found, "|".join(_ROLES.values()), header, delimiter, comments)
    table, chosen = records.table, (cascade, user, time)
    columns: Any = [records.find(*x) for x in zip(_ROLES.values(), chosen, strict=True)]
    spare = [k for k in range(table.cells.width) if k not in columns]
    if None in columns and (len(spare) != columns.count(None) or (records.names and spare[1:])):
        raise InputError(
            f"The columns of {table.name} are {', '.join(records.names) or table.cells.width}. "
            "Name those of the cascade, the user and the time as `cascade`, `user` and `time`."
        )
    columns = [spare.pop(0) if k is None else k for k in columns]
    names, (owners,) = records.numbered("the cascade", columns[0])
    ids, (nodes,) = records.numbered("the user", columns[1])
    return log_of_rows(names, owners, ids, nodes, read_times(records, columns[2]))


def _cascade_a_line(name: str, text: str, comments: str) -> dict[int, list[tuple[str, float]]]:
    """The cascades by line number, or none if the text is a table."""
    lines = data_lines(text, comments)[1]
    if not any("," in x and re.fullmatch(_ITEMS, x) for x in lines["text"].head(20)):
        return {}
    cascades = {}
    for number, line in lines.iter_rows():
        items = [item.split() for item in line.split(",") if item.strip()]
        try:
            if any(len(item) not in (2, 2 + (k == 0)) for k, item in enumerate(items)):
                raise ValueError
            cascades[number] = [(x, float(item[-1])) for item in items for x in item[:-1]]
        except ValueError:
            raise InputError(
                f"{name}, line {number} ({line[:60]!r}): expected `user time,user time`. Correct "
                "it or, if this is a table, set `delimiter`."
            ) from None
    return cascades
