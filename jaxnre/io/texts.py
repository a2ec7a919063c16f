"""Reading the texts of nodes."""

import csv
import io
import json
import re
from pathlib import Path
from typing import Any

from jaxnre.base.errors import InputError
from jaxnre.graph import Embedding, Graph, Ids
from jaxnre.io.files import PathLike, format_of, parsing
lazy from jaxnre.io.header import plain
lazy from jaxnre.io.node_tables import report
lazy from jaxnre.io.records import Records, read_source
lazy from jaxnre.io.table import Table

_ID = r"(node|vertex|user|doc|document|paper|article|page)?ids?|nodes?|vertex"
_TEXT = r"\w*texts?|titles?|abstracts?|body|contents?|description|summary|sentence|document|review"
_QUOTED_TSV = r'(?:(?:"(?:[^"]++|"")*+"|[^"\t\n][^\t\n]*+|)(?:[\t\n]|\Z))*+'

Rows = list[tuple[int, list[Any]]]  # each with its line


def read_texts(
    path: PathLike | Any,
    nodes: Graph | Embedding | Ids | None = None,
    *,
    columns: list[str] | None = None,
    id_column: str | None = None,
    numbered: bool = False,
    header: bool | None = None,
    encoding: str = "utf-8-sig",
) -> dict[Any, str]:
    """A mapping from ids to texts, for `Graph.with_texts` or `from_texts`.

    Args:
        path: A `.csv` or `.tsv` file, a workbook, Parquet or a frame; JSON from ids to texts, or
            records as JSON or JSON Lines; or else lines of an id, a space and a text.
        nodes: If given, ids are matched to theirs as text, and the nodes without a text are
            reported with a `TableMismatch` warning.
        columns: The names of the columns to join. By default the only one beside the ids, or those
            named like a text, a title or an abstract.
        id_column: The name of the column of ids. By default one named like `id`, or the first.
        numbered: Whether there are no ids, and text k belongs to the id k, from 0.
        header: Whether the first row names the columns.
        encoding: The encoding of the text.
    """
    name, names, rows = _rows(path, numbered, encoding)
    ids = nodes if isinstance(nodes, Ids | None) else nodes.ids
    known = {str(node): node for node in ids or ()}
    if names is None and rows and header is not False:
        at = _header_row(name, rows, known, [*(columns or ()), id_column], header, numbered)
        names, rows = (None, rows) if at is None else (rows[at][1], rows[at + 1 :])
    if not rows:
        raise InputError(f"{name} holds no texts. Write an id and a text in each line.")
    own, chosen = _columns(name, names, max(len(x) for _, x in rows), columns, id_column, numbered)
    texts: dict[Any, str] = {}
    for place, (line, row) in enumerate(rows):
        node = place if numbered else row[own] if own < len(row) else None
        node = node.strip() if isinstance(node, str) else node
        stray = (
            len(row) == 1
            and not numbered
            and str(node) not in known
            and (names or not str(node).isalnum())
        )
        if (
            stray
            or not isinstance(node, str | int | float)
            or node == ""
            or known.get(str(node), node) in texts
            or len(row) > len(names or row)
        ):
            raise InputError(
                f"{name}, line {line}: the id {node!r} is missing or repeated, or the line has too "
                "many or too few cells. Give each id one line, and quote its text. If no line has "
                "an id, set `numbered`."
            )
        cells = (row[k] for k in chosen if k < len(row))
        texts[known.get(str(node), node)] = "\n\n".join(str(x) for x in cells if x is not None)
    if ids and not texts.keys() & set(ids):
        raise InputError(
            f"No id in {name} is a node's. Its ids look like {Ids(texts)!r} and the nodes' like "
            f"{ids!r}. Set `id_column` or, if no line has an id, `numbered`."
        )
    if lacking := [node for node in ids or () if node not in texts]:
        report(f"Nodes without a text in {name}", lacking)
    return texts


def _rows(source: Any, numbered: bool, encoding: str) -> tuple[str, list[str] | None, Rows]:
    """A source's name, the names of its columns if it declares them, and its rows."""
    found = read_source(source, encoding)
    if isinstance(found, Records):
        values = [x.tolist() for x in (found.values or {}).values()]
        rows = [
            [None if cell is None else column[k] for cell, column in zip(row, values, strict=True)]
            for k, row in enumerate(found.table.cells.rows())
        ]
        return found.table.name, found.names, list(enumerate(rows, 1))
    if isinstance(found, Table):
        return found.name, None, list(zip(found.lines, map(list, found.cells.rows()), strict=True))
    (name, text), suffix = found, format_of(Path(found[0]))
    if "\0" in text:
        raise InputError(f"{name} is not plain text. Save it as UTF-8, or name its `encoding`.")
    if suffix in (".json", ".jsonl", ".ndjson"):
        return name, *_json_rows(name, text, suffix == ".json")
    lines = list(enumerate(text.removesuffix("\n").split("\n"), 1))
    if suffix in (".csv", ".tsv"):
        return name, None, _quoted_rows(name, text.rstrip("\n"), suffix, numbered)
    if numbered:
        return name, ["text"], [(k, [line]) for k, line in lines]
    lines = [(k, line) for k, line in lines if line.strip()]
    mark = "\t" if 2 * sum("\t" in line for _, line in lines) >= len(lines) else None
    return name, None, [(k, line.split(mark, 1)) for k, line in lines]


def _json_rows(name: str, text: str, whole: bool) -> tuple[list[str], Rows]:
    with parsing(name, "JSON of texts by id, or of records"):
        data = json.loads(text) if whole else [json.loads(x) for x in text.split("\n") if x.strip()]
        if isinstance(data, dict):
            data = [
                {"id": k} | (x if isinstance(x, dict) else {"text": x}) for k, x in data.items()
            ]
        names = list(dict.fromkeys(key for record in data for key in record.keys()))  # noqa: SIM118
        return names, [(k, list(map(record.get, names))) for k, record in enumerate(data, 1)]


def _quoted_rows(name: str, text: str, suffix: str, numbered: bool) -> Rows:
    """Unlike the cells of other tables, these can span lines. The first mark is the delimiter."""
    first = re.match(r'\s*(?:sep=(.)\n)?(?:"[^"]*"|[^,;\t\n])*+([,;\t])?', text)
    delimiter = "\t" if suffix == ".tsv" else first[1] or first[2] or ","  # type: ignore[index]
    plain = delimiter == "\t" and not re.fullmatch(_QUOTED_TSV, text)
    quoting: Any = csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL
    dialect = {"delimiter": delimiter, "quoting": quoting, "skipinitialspace": delimiter != "\t"}
    reader = csv.reader(io.StringIO(text), strict=True, **dialect)
    limit = csv.field_size_limit(2**31 - 1)
    try:
        with parsing(name, "a table", "Put each text in double quotes, and double those inside it"):
            rows = [
                (reader.line_num, row) for row in reader if numbered or any(map(str.strip, row))
            ]
    finally:
        csv.field_size_limit(limit)
    return rows[bool(first[1]) :]  # type: ignore[index]


def _header_row(
    owner: str, rows: Rows, known: Any, asked: list[Any], header: bool | None, numbered: bool
) -> int | None:
    """The place of the header, which may be under titles."""

    def usual(row: list[Any]) -> int:
        return sum(x in asked or bool(re.fullmatch(f"{_ID}|{_TEXT}", plain(x))) for x in row)

    cells = [[str(x or "").strip() for x in row] or [""] for _, row in rows[:100]]
    if found := [k for k, row in enumerate(cells[:10]) if usual(row) > 1 and row[0] not in known]:
        return found[0]
    first, others = cells[0], cells[1:]
    if header or (first[1:] and not first[0]):
        return 0
    if first[0] in known or re.search(r"\d", first[0]) or any(len(x.split()) > 2 for x in first):
        return None
    if usual(first) or (not numbered and others and all(row[0].isdigit() for row in others)):
        return 0
    if all(len(x.split()) == 1 for x in first) and (
        numbered or any(" " in "".join(x) for x in others)
    ):
        raise InputError(
            f"In {owner}, {' '.join(first)!r} could be a header or a text. Set `header`."
        )
    return None


def _columns(
    owner: str, names: Any, width: int, columns: Any, id_column: str | None, numbered: bool
) -> tuple[int, list[int]]:
    """The places of the ids and of the texts."""
    names = [str(x or "") for x in names] if names else [str(k + 1) for k in range(width)]
    columns = [columns] if isinstance(columns, str) else columns or []
    if unknown := [x for x in [*columns, id_column] if x is not None and x not in names]:
        raise InputError(
            f"{owner} has no column {unknown[0]!r}. Choose from {', '.join(names[:20])}."
        )

    def like(pattern: str) -> list[int]:
        return [k for k, name in enumerate(names) if re.fullmatch(pattern, plain(name))]

    named = [k for k, name in enumerate(names) if name and k not in like(_TEXT)]
    found = [names.index(id_column)] if id_column else like("id") or like(_ID)
    found = found or (named if not names[0] and like(_TEXT) else []) or [0]  # after a frame's index
    if found[1:] and not numbered:
        listed = " or ".join(names[k] for k in found[:5])
        raise InputError(f"The ids in {owner} could be {listed}. Name one as `id_column`.")
    own = -1 if numbered else found[0]
    rest = [k for k, name in enumerate(names) if k != own and name]
    chosen = [names.index(x) for x in columns] or like(_TEXT) or rest * (len(rest) == 1)
    if not chosen or own in chosen:
        raise InputError(
            f"The columns of {owner} are {', '.join(names[:20])}. Name those of the texts as "
            "`columns`, and quote a text that holds a comma. If none holds ids, set `numbered`."
        )
    return own, chosen
