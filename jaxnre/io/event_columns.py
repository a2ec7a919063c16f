"""Which columns of a timed edge list hold what."""

import re
from typing import Any, NamedTuple

import polars as pl

from jaxnre.base.errors import InputError
from jaxnre.io.header import end_columns, look_like_times, named_weight, plain
from jaxnre.io.records import Records
from jaxnre.io.times import ISO_DATE

_TIME = r"(unix|event)?(time(stamp)?s?|date(time)?|ts)(utc|[mun]?s|sec(ond)?s)?|when|created(at)?"
_PERHAPS_TIME = r"t|year|month|week|day|step|snapshot|period|.*(^|_)(time(stamp)?|date|at)"
_KIND = r"(edge|event|relation|interaction)?(type|kind)|relation|predicate|action|behaviou?r"
_RATING = "rating|sign|amount"
USUAL = f"{_TIME}|{_PERHAPS_TIME}|source|target|src|dst|from|to|weight|(user|item)(id)?|u|v|i|j"

_FEW = 20  # rows, among which ids can all differ by chance
_NAME_THEM = "Name them as `source`, `target` and `time`, by their numbers from 1"


class Columns(NamedTuple):
    """Positions in a table."""

    source: int
    target: int
    time: int
    weight: int | None
    kind: int | None


def event_columns(records: Records, chosen: dict[str, Any]) -> Columns:
    """Those that the caller chose, and the rest by their names or else by their order."""
    table, names = records.table, records.names
    given = {k: records.find("", x) for k, x in chosen.items() if not isinstance(x, bool | None)}
    if len(set(given.values())) < len(given):
        raise InputError(f"One column of {table.name} was named twice. Name another.")
    if table.cells.width < 3:
        remedy = "reset its index" if records.values else "set `delimiter`"
        raise InputError(
            f"{table.name} has no column of times. Add one, or {remedy}. For a graph without "
            "times, use `read_graph`."
        )
    roles = (_by_name if names else _by_order)(records, given, chosen["weight"])
    return Columns(**dict.fromkeys(Columns._fields) | roles)  # type: ignore[arg-type]


def _by_name(records: Records, roles: dict[str, Any], weight: Any) -> dict[str, Any]:
    owner, names = records.table.name, records.names

    def spare() -> list[int]:
        return [k for k in range(len(names)) if k not in roles.values()]

    def find(*patterns: str) -> int | None:
        others = records._replace(names=[x if k in spare() else "" for k, x in enumerate(names)])
        return next((k for k in map(others.find, patterns) if k is not None), None)

    if "time" not in roles:
        roles["time"] = find(_TIME)
    if roles["time"] is None:
        cells, words = records.table.cells.head(100), list(map(_words, names))
        likely = [k for k in spare() if cells[:, k].str.contains(ISO_DATE).any()] or [
            k
            for k in spare()
            if re.fullmatch(_PERHAPS_TIME, words[k]) and not (words[k] == "t" and "s" in words)
        ]
        roles["time"] = likely[0] if len(likely) == 1 else None
    if roles["time"] is None:
        raise InputError(f"{owner} has the columns {', '.join(names)}. Name one as `time`.")
    if "kind" not in roles:
        roles["kind"] = find(_KIND)
    if ("source" in roles) != ("target" in roles) or ("source" not in roles and not spare()[1:]):
        raise InputError(f"Name two columns of {owner} as `source` and `target`.")
    if "source" not in roles:
        rest = spare()
        ends = end_columns(owner, [names[k] for k in rest])
        roles["source"], roles["target"] = (rest[k] for k in ends)
        if rest[2:] and ends == [0, 1] and not re.match("source|src|from", plain(names[rest[0]])):
            _refuse_row_numbers(records, rest[0])
    if "weight" not in roles and weight is not False:
        rest = spare()
        named = named_weight(owner, [names[k] for k in rest], None)
        roles["weight"] = find(_RATING) if named is None else rest[named]
        if weight and roles["weight"] is None:
            raise InputError(f"{owner} has the columns {', '.join(names)}. Name one as `weight`.")
    return roles


def _words(name: str) -> str:
    """`sentAt` and `Sent at` as `sent_at`."""
    return re.sub(r"\W+|(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _refuse_row_numbers(records: Records, column: int) -> None:
    cells = records.table.cells[:, column]
    if len(cells) > _FEW and cells.n_unique() == len(cells):
        raise InputError(
            f"In {records.table.name}, {shown(records, column)} could number the events or name "
            "their sources. Name the two ends as `source` and `target`."
        )


def _by_order(records: Records, roles: dict[str, Any], weight: Any) -> dict[str, Any]:
    """Source, target, perhaps a weight or a kind, and the time, which may stand elsewhere."""
    owner, cells = records.table.name, records.table.cells
    cells = cells.gather_every(cells.height // 100_000 + 1)
    spare = [k for k in range(cells.width) if k not in roles.values()]
    if "time" not in roles:
        ends = [x for x in ("source", "target") if x not in roles]
        roles["time"] = _time_column(owner, cells, spare, len(ends))
        spare.remove(roles["time"])
    guessed = "target" not in roles and not roles.keys() & {"weight", "kind"} and weight is None
    roles |= {x: spare.pop(0) for x in ("source", "target") if x not in roles and spare}
    if not roles.keys() >= {"source", "target"}:
        raise InputError(f"{owner} has too few columns. {_NAME_THEM}.")
    if spare and guessed:
        _refuse_row_numbers(records, roles["source"])
    if not spare or "weight" in roles or weight is False:
        return roles
    if spare[1:]:
        raise InputError(
            f"{owner} has {cells.width} columns and no header. Add one, or set `weight` to the "
            "number of its column or to false."
        )
    source, target, other = (cells[:, k] for k in (roles["source"], roles["target"], spare[0]))
    if guessed and other.n_unique() > 2 * target.n_unique() and _overlap(other, source) > 0.5:
        raise InputError(
            f"Column {spare[0] + 1} of {owner} could hold weights, or the objects of relations. "
            "Set `weight` to true, or name the columns of the `target` and the `kind` by number."
        )
    numeric = _numbers(other.str.replace(",", ".")).is_not_null().mean() > 0.5  # type: ignore[operator]
    return {"weight" if numeric or weight else "kind": spare[0]} | roles


def _time_column(owner: str, cells: pl.DataFrame, spare: list[int], num_ends: int) -> int:
    dated = [k for k in spare if cells[:, k].str.contains(ISO_DATE).all()]
    dated = dated or [k for k in spare if look_like_times(_numbers(cells[:, k]).to_numpy())]
    later = spare[num_ends:]
    if not later:
        raise InputError(f"{owner} has too few columns. {_NAME_THEM}.")
    if len(among := [k for k in dated if k in later]) == 1:
        return among[0]
    first, last = cells[:, spare[0]], cells[:, later[-1]]
    in_order = _numbers(first).is_sorted() and not _numbers(last).is_sorted()
    if dated == spare[:1] and (in_order or _overlap(last, cells[:, spare[1]]) > 0.2):
        return spare[0]
    rivals = not _numbers(last).is_sorted() and any(
        x.n_unique() > (1 if _numbers(x).is_sorted() else last.n_unique()) for x in cells[:, later]
    )
    leads = num_ends == 2 and in_order and _overlap(last, cells[:, spare[1]]) > 0.5
    if dated or rivals or (leads and _overlap(first, last) < 0.25):
        raise InputError(f"Several columns of {owner} could hold the times. {_NAME_THEM}.")
    return later[-1]


def _numbers(column: pl.Series) -> pl.Series:
    return column.cast(pl.Float64, strict=False)


def _overlap(column: pl.Series, other: pl.Series) -> Any:
    """The share of a column's values that another has too."""
    return column.unique().is_in(other.implode()).mean() or 0


def shown(records: Records, column: int) -> str:
    """A column's name in a note."""
    return (records.names or records.table.cells.columns)[column]
