"""Delimited text as a table of strings that remembers its line numbers."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl
lazy import fastexcel

from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_floats
from jaxnre.io.files import parsing

LIST_MARK = "\x1f"  # joins the items of a cell that holds a list

_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_SAMPLE_LINES = 200
_CAREFUL_CHARACTERS = 2**18


class Table(NamedTuple):
    """The cells of a file. An empty cell is null."""

    name: str
    cells: pl.DataFrame
    lines: pl.Series  # the line number of each row
    delimiter: str
    comments: list[str]

    def rows(self, keep: pl.Series) -> Table:
        """The rows that a mask selects."""
        if keep.all():
            return self
        return self._replace(cells=self.cells.filter(keep), lines=self.lines.filter(keep))

    def refuse(self, bad: pl.Series, problem: str) -> None:
        """Raise for the first row that a mask marks, if there is one."""
        if bad.any():
            row = bad.arg_true()[0]
            between = self.delimiter or " "
            text = between.join(cell or "" for cell in self.cells.row(row)).rstrip(between)[:80]
            raise InputError(f"{self.name}, line {self.lines[row]} ({text!r}): {problem}.")

    def numbers(self, column: str, noun: str, remedy: str) -> pl.Series:
        """A column as floats, whether a point or a comma marks its decimals."""
        cells = self.cells[column]
        if not (numbers := cells.cast(pl.Float64, strict=False)).has_nulls():
            return numbers
        self.refuse(cells.is_null(), f"{noun} is missing. Fill it in, or {remedy}")
        with_comma = cells.str.contains(",", literal=True)
        grouped = cells.str.contains(r"^-?[1-9]\d{0,2},\d{3}$")
        if grouped.sum() == with_comma.sum() or cells.str.contains(r"\.").any():
            self.refuse(
                with_comma, "the comma could mark decimals or thousands. Write numbers like 1234.5"
            )
        numbers = cells.str.replace(",", ".").cast(pl.Float64, strict=False)
        self.refuse(
            numbers.is_null(),
            f"{noun} is not a number. Correct it, quote ids that hold the delimiter, or {remedy}",
        )
        return numbers

    @property
    def layout(self) -> str:
        """How the columns are separated, in words."""
        if not self.delimiter:
            return "the first sheet"
        return f"columns separated by {_DELIMITERS.get(self.delimiter, repr(self.delimiter))}"


def as_text(values: Any) -> pl.Series:
    """Values of any type as a column of cells."""
    return pl.Series([x or None if type(x) is str else _text(x) for x in values], dtype=pl.String)


def _text(value: Any) -> str | None:
    if isinstance(value, list | tuple | set | np.ndarray):
        return LIST_MARK.join(str(x) for x in value if x is not None) or None
    if value is None or value != value:
        return None
    return str(int(value) if isinstance(value, bool | np.bool_) else value)


def table_of(name: str, columns: Iterable[pl.Series]) -> Table:
    """Columns of cells that come from no text."""
    cells = pl.DataFrame({f"column {k}": x for k, x in enumerate(columns, 1)})
    if cells.is_empty():
        raise InputError(f"{name} holds no rows. Give at least one.")
    return Table(name, cells, pl.int_range(1, cells.height + 1, eager=True), "", [])


def parse_table(
    name: str, text: str, delimiter: str | None, comments: str, max_width: int = 1000
) -> Table:
    """Split text into cells, leaving out blank lines and those that start with a comment mark."""
    if "\0" in text:
        raise InputError(f"{name} is not plain text. Save it as UTF-8, or name its `encoding`.")
    if delimiter is not None and len(delimiter.encode()) != 1:
        raise InputError(f"`delimiter` must be one ASCII character, got {delimiter!r}.")
    # The first lines get every care. The rest, if it is as plain as most large files, needs none.
    cut = text.find("\n", _CAREFUL_CHARACTERS) + 1
    if cut and any(map(_holds_data(comments).match, text[:cut].split("\n")[-_SAMPLE_LINES:])):
        head = _parse_lines(name, text[:cut], delimiter, comments, max_width)
        if (rest := _plain_cells(text[cut:], head, comments)) is not None:
            first = text.count("\n", 0, cut) + 1
            lines = pl.int_range(first, first + rest.height, dtype=pl.UInt32, eager=True)
            return head._replace(cells=head.cells.vstack(rest), lines=head.lines.append(lines))
    return _parse_lines(name, text, delimiter, comments, max_width)


def _holds_data(comments: str) -> re.Pattern[str]:
    return re.compile(rf'[^\s,;"{re.escape(comments)}]')


def _plain_cells(text: str, head: Table, comments: str) -> pl.DataFrame | None:
    """The cells of lines that need no cleaning and fill the columns of `head`, else `None`."""
    if any(mark in text for mark in set(f'"{{ \t{comments}') - {head.delimiter}):
        return None
    try:
        cells = pl.read_csv(
            text.encode(), has_header=False, separator=head.delimiter, infer_schema=False
        )
    except pl.exceptions.PolarsError:
        return None
    blank = len(text[-1000:]) - len(text[-1000:].rstrip("\n")) - 1
    cells = cells.head(cells.height - max(blank, 0))
    if head.cells.columns != _column_names(cells.width) or any(x.has_nulls() for x in cells):
        return None
    cells.columns = head.cells.columns
    return cells if text.isascii() else cells.select(pl.all().str.strip_chars())


def _column_names(width: int) -> list[str]:
    return [f"column {k + 1}" for k in range(width)]


def data_lines(text: str, comments: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The comments and the other lines that are not blank, each as its `line` number and `text`."""
    line = pl.col("text")
    is_comment = line.str.contains(rf"^\s*[{pl.escape_regex(comments)}]" if comments else "$a")
    numbered = (
        pl.DataFrame({"text": pl.Series([text]).str.split("\n")[0]})
        .with_row_index("line", offset=1)
        .filter(line.str.contains(r'[^\s,;"]'))
        .with_columns(is_comment.alias("comment"))
    )
    return numbered.filter("comment").drop("comment"), numbered.remove("comment").drop("comment")


def _parse_lines(
    name: str, text: str, delimiter: str | None, comments: str, max_width: int
) -> Table:
    remarks, body = data_lines(text, comments)
    if body.height and (declared := re.fullmatch(r"sep=(.)", body["text"][0])):  # Excel's hint
        delimiter, body = delimiter or declared[1], body[1:]
    if body.is_empty():
        hint = f" If ids start with one of {comments!r}, set `comments` to ''."
        raise InputError(
            f"{name} holds no edges or other rows. Write one a line, such as `source target`."
            + hint * bool(remarks.height)
        )

    if body["text"].head(_SAMPLE_LINES).str.contains(r"\{('.*)?\}$").all():
        body = body.with_columns(_without_attributes(body["text"]))
    delimiter = delimiter or _delimiter(name, body["text"].head(_SAMPLE_LINES).to_list())
    cells = _cells(name, body["text"], delimiter, max_width)
    table = Table(name, cells, body["line"], delimiter, [])

    # "#ai #ml", or "#ai ml" further down, is more likely an edge than a comment.
    for number, remark in remarks.iter_rows():
        row = _split(remark, delimiter) if remark.strip()[1:2].isalnum() else []
        if len(row) == table.cells.width and (number > body["line"][0] or row[1][0] == row[0][0]):
            raise InputError(
                f"{name}, line {number} ({remark[:80]!r}) could be a comment or an edge. For an "
                f"edge set `comments` to ''; for a comment put a space after {remark.strip()[0]!r}."
            )
    return table._replace(comments=remarks["text"].head(_SAMPLE_LINES).to_list())


def parse_sheet(name: str, data: bytes) -> Table:
    """The first sheet of a workbook. A number is read as its shortest text."""
    with parsing(name, "a workbook", "Export it as CSV"):
        sheet = fastexcel.read_excel(data).load_sheet(0, header_row=None, dtypes="string")
        cells = tidy(sheet.to_polars()) if sheet.width > 1 else pl.DataFrame()
    if cells.is_empty():
        raise InputError(
            f"The first sheet of {name} has fewer than two columns. Put the data there."
        )
    table = table_of(name, cells)
    return table.rows(cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series())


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


def _cells(name: str, lines: pl.Series, delimiter: str, max_width: int) -> pl.DataFrame:
    if delimiter == " ":
        lines = lines.str.strip_chars()
        if lines.str.contains(r"\t|  ").any():
            lines = lines.str.replace_all(r'("[^"]*"|[^ \t]+)[ \t]+', "$1 ")
    elif lines.str.contains(' "', literal=True).any():
        lines = lines.str.replace_all(f'{re.escape(delimiter)} +"', f'{delimiter}"')
    width = int(lines.str.count_matches(delimiter, literal=True).max()) + 1  # type: ignore[arg-type]
    if width > max_width:
        raise InputError(
            f"{name} has {width:,} columns, and at most {max_width:,} are read. For an adjacency "
            "list or a matrix, set `format`."
        )
    require_floats(4 * width * len(lines), f"Reading {name}", "Check its longest line")
    quoted = lines.str.contains(f'(^|{re.escape(delimiter)})"').any()
    names = _column_names(max(width, 2))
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
    return tidy(cells)


def tidy(cells: pl.DataFrame) -> pl.DataFrame:
    """Cells without the spaces around them, and without the empty columns past the least two."""
    cells.columns = _column_names(cells.width)
    stripped = pl.all().str.strip_chars()
    cells = cells.select(pl.when(stripped != "").then(stripped))
    used = [k for k, column in enumerate(cells) if column.null_count() < len(column)]
    return cells[:, used + [k for k in range(2) if k not in used][: max(2 - len(used), 0)]]
