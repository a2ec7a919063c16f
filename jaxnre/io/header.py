"""Finding an edge list's header, and the columns that hold the ends of its edges."""

import re

import numpy as np
import polars as pl

from jaxnre.base.errors import InputError
from jaxnre.io.table import Table

_TAIL = r"(node|vertex)?(id|name)?s?"
_SOURCE, _TARGET = re.compile(f"(source|src){_TAIL}"), re.compile(f"(target|tgt|dst){_TAIL}")
# These words can also name other things, such as the years in which a tie began and ended.
_FROM = re.compile(f"(source|src|from|start|origin|sender|head|citing){_TAIL}")
_TO = re.compile(f"(target|tgt|dst|dest|destination|to|end|receiver|recipient|tail|cited){_TAIL}")
_WEIGHT = re.compile(r"(edge|link)?(weight\w*|w|wt|value|strength|count|freq(uency)?|\w*score)")
_NOT_AN_END = re.compile(r"column1|unnamed0|index|edgeid|date|time|datetime|timestamp|year")
# Dates like 20200105, and Unix seconds and milliseconds from 1980 to 2096.
_TIMES = (19000101, 21001231), (3e8, 4e9), (3e11, 4e12)
_TWO_KINDS = re.compile(r"(user|customer)(id)? (item|movie|product|book|artist|song)(id)?")
_USUAL_PAIRS = {
    tuple(pair.split("/"))
    for pair in [
        "u/v", "i/j", "parent/child", "child/parent", "user/friend", "user/item", "userid/friendid",
        "userid/itemid", "follower/followee", "follower/followed", "caller/callee", "node/neighbor",
        "node/neighbour", "subject/object", "bait/prey", "person/friend", "tf/gene", "user/movie",
    ]
}  # fmt: skip


def plain(name: str) -> str:
    """A column's name without case or punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def take_header(table: Table, header: bool | None) -> tuple[Table, list[str]]:
    """The rows under the header, and its names. Titles above a header go with it."""
    if header is False:
        return table, []
    filled = [sum(cell is not None for cell in row) for row in table.cells.head(10).iter_rows()]
    at = next((row for row, count in enumerate(filled) if count > 1), 0)
    below = table._replace(cells=table.cells[at + 1 :], lines=table.lines[at + 1 :])
    first = table.cells.row(at)
    commented = _commented_header(table)
    if (not header or commented) and not _looks_like_header(first, below.cells):
        return table, commented
    if below.cells.is_empty():
        raise InputError(f"{table.name} holds a header and no edges. Add one edge a line.")
    repeats = below.cells.select(
        pl.all_horizontal(pl.nth(k).eq_missing(name) for k, name in enumerate(first))
    )
    if first[-1] is None:
        table.refuse(
            table.cells[:, -1].is_not_null(),
            "there are more columns than the header names. Name them all, and quote ids that hold "
            "the delimiter",
        )
    names = [name or column for name, column in zip(first, table.cells.columns, strict=True)]
    return below.rows(~repeats.to_series()), names


def _commented_header(table: Table) -> list[str]:
    """The names in a comment such as `# source target year`, if one fits the columns."""
    for comment in table.comments:
        names = re.findall(r"[^\s,;|#%]+", comment)
        plains = list(map(plain, names))
        if len(names) == table.cells.width and (
            _pair(plains, _FROM, _TO) or _numbered(*plains[:2])
        ):
            return names
    return []


def _looks_like_header(first: tuple[str | None, ...], below: pl.DataFrame) -> bool:
    names = [plain(name or "") for name in first]
    usual = (names[0], names[1]) in _USUAL_PAIRS
    if first[:3] == (None, "0", "1"):  # what pandas writes for columns without names
        return True
    if _pair(names, _FROM, _TO) or (usual and below.is_empty() and len(names[0]) > 1):
        return True
    if below.is_empty() or not _stands_out(first, below.head(1000), usual):
        return False
    return not any(below[:, k].is_in(first[:2]).any() for k in range(2))


def _stands_out(first: tuple[str | None, ...], sample: pl.DataFrame, usual: bool) -> bool:
    """Whether a row is unlike those under it."""
    names = [plain(name or "") for name in first]
    if len(first) > 2 and _WEIGHT.fullmatch(names[2]):
        return True
    if any(_SOURCE.fullmatch(name) or _TARGET.fullmatch(name) for name in names):
        return True
    words = ~_is_number(pl.Series(first, dtype=pl.String))
    if words.all() and any(_is_number(column.drop_nulls()).all() for column in sample):
        return True
    others = [plain(cell or "") for cell in sample[:, 0]]
    if usual:  # unless "u v" is an edge among nodes that are all letters
        return max(map(len, [names[0], *others])) > 1
    # "gene1, gene2" names two columns, unless other ids are "gene3" and the like.
    return _numbered(names[0], names[1]) and not any(x.startswith(names[0][:-1]) for x in others)


def _is_number(cells: pl.Series) -> pl.Series:
    return cells.str.replace(",", ".").cast(pl.Float64, strict=False).is_not_null()


def _numbered(first: str, second: str) -> bool:
    return (len(first) > 2 or first == "v1") and second == first[:-1] + {"1": "2", "a": "b"}.get(
        first[-1], "?"
    )


def _pair(names: list[str], *roles: re.Pattern[str]) -> list[int]:
    """The first column that fits each role, or nothing unless every role is filled."""
    found = [
        next((k for k, name in enumerate(names) if role.fullmatch(name)), -1) for role in roles
    ]
    return found if min(found) >= 0 else []


def end_columns(owner: str, header: list[str], *chosen: str | None) -> list[int]:
    """The positions of the source's and the target's column."""
    names = list(map(plain, header))
    if any(chosen):
        ends = [names.index(plain(name)) for name in chosen if name and plain(name) in names]
        if len(set(ends)) < 2:
            known = ", ".join(header) or "their numbers from 1"
            raise InputError(f"Name two columns of {owner} as `source` and `target`: {known}.")
        return ends
    rest = [k for k, name in enumerate(names) if not _NOT_AN_END.fullmatch(name)]
    rest = [k for k in rest if not _WEIGHT.fullmatch(names[k]) or (names[k] == "w" and k < 2)]
    numbered = [[j, k] for j in rest[:20] for k in rest[:20] if _numbered(names[j], names[k])]
    if ends := _pair(names, _SOURCE, _TARGET) or next(iter(numbered), _pair(names, _FROM, _TO)):
        return ends
    if len(rest) > 2 and names[rest[0]] == "id":
        raise InputError(
            f"In {owner}, {header[rest[0]]!r} could number the edges or name their sources. "
            "Name the two ends as `source` and `target`."
        )
    if "weight" in names[:2] and len(rest) < 2:
        raise InputError(f"{owner} has only {', '.join(header)}. Add the other end of each edge.")
    return rest[:2] if len(rest) > 1 else [0, 1]


def name_two_kinds(source: str, target: str) -> bool:
    """Whether two columns are named like users and items, which are numbered apart."""
    return bool(_TWO_KINDS.fullmatch(f"{plain(source)} {plain(target)}"))


def named_weight(owner: str, names: list[str], weight: bool | str | None) -> int | None:
    """The position of the weights among some names: as `weight` says, or the one named so."""
    if weight is False:
        return None
    if isinstance(weight, str):
        found = [k for k, name in enumerate(names) if name == weight]
        found = found or [k for k, name in enumerate(names) if plain(name) == plain(weight)]
        if not found:
            known = ", ".join(names) or "it has no others"
            raise InputError(f"{owner} has no weights named {weight!r}. Check its names: {known}.")
        return found[0]
    found = [k for k, name in enumerate(names) if plain(name) == "weight"]
    found = found or [k for k, name in enumerate(names) if _WEIGHT.fullmatch(plain(name))]
    if len(found) > 1:
        raise InputError(
            f"{owner} has several columns that could be weights: "
            f"{', '.join(names[k] for k in found)}. Name one as `weight`."
        )
    return found[0] if found else None


def check_unnamed_weights(owner: str, num_spare: int, values: np.ndarray) -> None:
    """Refuse to take the first spare column for weights, where it may well be something else."""
    if num_spare > 2:
        raise InputError(
            f"{owner} has {num_spare + 2} columns and no header. Add one that names source, target "
            "and weight, or set `weight`."
        )
    if look_like_times(values):
        raise InputError(
            f"The third column of {owner} looks like dates or Unix times. Set `weight` to false to "
            "ignore it, or to true to use it. For timed edges, there is `read_events`."
        )


def look_like_times(values: np.ndarray) -> bool:
    """Whether numbers are all packed dates, or all Unix times."""
    numeric = bool(values.size) and values.dtype.kind in "iuf"
    return numeric and any(low <= values.min() <= values.max() <= high for low, high in _TIMES)
