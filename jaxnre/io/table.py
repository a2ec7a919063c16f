"""Delimited text as a table of strings that remembers its line numbers."""

import csv
import re
from collections import Counter
from typing import NamedTuple

import polars as pl

from jaxnre.base.errors import InputError

_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_SAMPLE_LINES = 200


class Table(NamedTuple):
    """The cells of a file. An empty cell is null."""

    name: str
    cells: pl.DataFrame
    lines: pl.Series  # the line number of each row
    delimiter: str
    comments: list[str]

    def rows(self, keep: pl.Series) -> "Table":
        """The rows that a mask selects."""
        return self._replace(cells=self.cells.filter(keep), lines=self.lines.filter(keep))

    def refuse(self, bad: pl.Series, problem: str) -> None:
        """Raise for the first row that a mask marks, if there is one."""
        if bad.any():
            row = bad.arg_true()[0]
            text = self.delimiter.join(cell or "" for cell in self.cells.row(row))
            text = text.rstrip(self.delimiter)[:80]
            raise InputError(f"{self.name}, line {self.lines[row]} ({text!r}): {problem}.")

    @property
    def layout(self) -> str:
        """How the columns are separated, in words."""
        return f"columns separated by {_DELIMITERS.get(self.delimiter, repr(self.delimiter))}"


def parse_table(name: str, text: str, delimiter: str | None, comments: str) -> Table:
    """Split text into cells, leaving out blank lines and those that start with a comment mark."""
    if "\0" in text:
        raise InputError(f"{name} is not plain text. Save it as UTF-8, or name its `encoding`.")
    line = pl.col("text")
    is_comment = line.str.strip_chars_start().str.head(1).is_in(list(comments))
    numbered = (
        pl.DataFrame({"text": pl.Series([text]).str.split("\n")[0]})
        .with_row_index("line", offset=1)
        .filter(line.str.contains(r'[^\s,;"]'))
    )
    remarks, body = numbered.filter(is_comment), numbered.filter(~is_comment)
    if body.height and (declared := re.fullmatch(r"sep=(.)", body["text"][0])):  # Excel's hint
        delimiter, body = delimiter or declared[1], body[1:]
    if body.is_empty():
        hint = f" If ids start with one of {comments!r}, set `comments` to ''." * bool(
            remarks.height
        )
        raise InputError(f"{name} holds no edges. Write one `source target` pair a line.{hint}")

    if body["text"].head(_SAMPLE_LINES).str.contains(r"\{('.*)?\}$").all():
        body = body.with_columns(_without_attributes(body["text"]))
    delimiter = delimiter or _delimiter(name, body["text"].head(_SAMPLE_LINES).to_list())
    if len(delimiter.encode()) != 1:
        raise InputError(f"`delimiter` must be one ASCII character, got {delimiter!r}.")
    table = Table(name, _cells(name, body["text"], delimiter), body["line"], delimiter, [])

    # "#ai #ml" further down is more likely an edge between hashtags than a comment.
    for number, remark in remarks.filter(pl.col("line") > body["line"][0]).iter_rows():
        if remark.strip()[1:2].isalnum() and len(_split(remark, delimiter)) == table.cells.width:
            raise InputError(
                f"{name}, line {number} ({remark[:80]!r}) could be a comment or an edge. For an "
                f"edge set `comments` to ''; for a comment put a space after {remark.strip()[0]!r}."
            )
    return table._replace(comments=remarks["text"].head(_SAMPLE_LINES).to_list())


def _without_attributes(lines: pl.Series) -> pl.Series:
    """NetworkX's `write_edgelist` ends each line with a dictionary. Keep only its weight."""
    weights = lines.str.extract(r"'weight': (?:np\.\w+\()?([^,)}]+)").fill_null("1")
    return lines.str.replace(r"\{('.*)?\}$", "") + weights


def _delimiter(name: str, lines: list[str]) -> str:
    best = max(_DELIMITERS, key=lambda candidate: _fit(lines, candidate))
    inside = rf"[^\s\"]+{re.escape(best)}[^\s\"]+"
    if not best.isspace() and all(re.match(f"{inside} +{inside}", line) for line in lines):
        raise InputError(
            f"In {name}, either spaces or {_DELIMITERS[best]} could separate the columns of "
            f"{lines[0][:80]!r}. Set `delimiter`."
        )
    return best


def _split(line: str, delimiter: str) -> list[str]:
    line = line.replace("\t", " ") if delimiter == " " else line
    cells = next(csv.reader([line[:100_000].strip()], delimiter=delimiter, skipinitialspace=True))
    return [cell for cell in cells if cell.strip()]


def _fit(lines: list[str], delimiter: str) -> tuple[int, int]:
    """How many lines a delimiter splits, and how many of them into the same number of cells."""
    rows = [_split(line, delimiter) for line in lines]
    if delimiter == " ":  # in "a, b" and "Bad Homburg,Bonn", the spaces separate nothing
        rows = [row for row in rows if not re.search(r"[,;|]( |$)", " ".join(row[:2]))]
    elif delimiter == ",":  # nor does the comma in "a b 0,5"
        rows = [row for row, line in zip(rows, lines, strict=True) if not _DECIMAL.fullmatch(line)]
    elif delimiter == "\t":  # in "1 2<tab>5" both separate
        rows = [row for row in rows if not re.fullmatch(r"\d+( +\d+)+", row[0].strip())]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return widths.total(), max(widths.values(), default=0)


_DECIMAL = re.compile(r"[^\s,]+ +[^\s,]+ +\d+,\d+")


def _cells(name: str, lines: pl.Series, delimiter: str) -> pl.DataFrame:
    if delimiter == " ":
        lines = lines.str.strip_chars()
        if lines.str.contains(r"\t|  ").any():
            lines = lines.str.replace_all(r'("[^"]*"|[^ \t]+)[ \t]+', "$1 ")
    elif lines.str.contains(' "', literal=True).any():
        lines = lines.str.replace_all(f'{re.escape(delimiter)} +"', f'{delimiter}"')
    width = int(lines.str.count_matches(delimiter, literal=True).max()) + 1  # type: ignore[arg-type]
    if width > 1000:
        raise InputError(f"{name} has {width:,} columns, so it is no edge list. See `from_scipy`.")
    quoted = lines.str.contains(f'(^|{re.escape(delimiter)})"').any()
    names = [f"column {k + 1}" for k in range(max(width, 2))]
    header, body = delimiter.join(map(str, range(len(names)))), lines.str.join("\n")[0]
    try:
        cells = pl.read_csv(
            f"{header}\n{body}\n".encode(),
            separator=delimiter,
            infer_schema=False,
            quote_char='"' if quoted else None,
        )
    except pl.exceptions.PolarsError:
        cells = pl.DataFrame()
    if cells.height != len(lines):
        raise InputError(
            f"{name} has a quote that does not close on its line. Put ids that hold a quote or "
            f"{delimiter!r} in double quotes, and double the quotes inside them."
        )
    cells.columns = names
    cells = cells.select(pl.all().str.strip_chars().replace("", None))
    used = [k for k, column in enumerate(cells) if column.null_count() < len(column)]
    return cells[:, used + [k for k in range(2) if k not in used][: max(2 - len(used), 0)]]
