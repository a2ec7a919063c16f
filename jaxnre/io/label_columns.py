"""Which cells of a table of nodes are labels, and what they mean."""

import re
from pathlib import Path

import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.io.files import format_of, read_bytes
from jaxnre.io.header import plain
from jaxnre.io.node_tables import NodeTable, from_rows
from jaxnre.io.table import LIST_MARK
lazy from jaxnre.io.matrices import read_mat, read_numpy

_CLASS = re.compile(r"\w*(label|class|classe|category|group|community|cluster|target)s?|y")
_MATRIX_NAMES = "group", "gnd", "Label", "labels", "y"
_FLAGS = {"0": False, "1": True, "0.0": False, "1.0": True, "false": False, "true": True}
_NOT_AVAILABLE = {"na", "nan", "n/a", "null", "none"}


def labels_in(found: NodeTable, column: str | None, separator: str | None) -> list[list[str]]:
    """The labels on each line."""
    if column is not None:
        found = found.only([column])
    elif len(found.names) > 1:
        found = found.only(_label_columns(found))
    name, cells = found.table.name, found.table.cells
    lines = [
        [x for cell in row if cell for x in cell.split(LIST_MARK)] for row in cells.iter_rows()
    ]
    if _are_flags(lines):
        names = found.names if cells.width > 1 and found.names else range(len(lines[0]))
        return [
            [str(k) for k, x in zip(names, line, strict=True) if _FLAGS[x.lower()]]
            for line in lines
        ]
    if cells.width > 2 and len({*map(len, lines)}) == 1 and len({*lines[0]}) < len(lines[0]):
        raise InputError(
            f"{name} repeats values within a line, so not all are labels. Name their place as "
            f"`column`, from 2 to {cells.width + 1}."
        )
    lines = _split(name, lines, separator)
    absent = _placeholders({label for line in lines for label in line})
    return [[label for label in line if label not in absent] for line in lines]


def _label_columns(found: NodeTable) -> list[str]:
    cells = found.table.cells
    # Values that never repeat are names or measurements.
    names = [x for x, c in zip(found.names, cells, strict=True) if c.n_unique() < len(c)]
    fitting = [
        x for x in names if _CLASS.fullmatch(plain(x)) and (x != "y" or "x" not in found.names)
    ]
    exact = [x for x in fitting if plain(x) in ("label", "labels", "class")]
    if not exact and _are_flags([[x or "" for x in row] for row in cells.iter_rows()]):
        return found.names
    if len(chosen := exact or fitting or names) != 1:
        raise InputError(
            f"Name the labels of {found.table.name} as `column`: {', '.join(found.names[:20])}."
        )
    return chosen


def _are_flags(lines: list[list[str]]) -> bool:
    """Whether the lines are a matrix of 0 and 1, with a column for each class."""
    widths = {len(line) for line in lines}
    return len(widths) == 1 < min(widths) and all(x.lower() in _FLAGS for row in lines for x in row)


def _split(name: str, lines: list[list[str]], separator: str | None) -> list[list[str]]:
    if separator:
        parts = (
            [x.strip(" []'\"") for cell in line for x in cell.split(separator)] for line in lines
        )
        return [list(filter(None, line)) for line in parts]
    whole = {label.strip("[]") for line in lines for label in line}
    for label in sorted(whole) if separator is None else ():
        if (mark := re.search(r"[,;|]", label)) and label[: mark.start()] in whole:
            raise InputError(
                f"In {name}, {label!r} could be one label or several. Set `separator` to "
                f"{mark[0]!r}, or to '' for one."
            )
    return lines


def _placeholders(labels: set[str]) -> set[str]:
    """Among classes that are numbers, NA is none, and so is -1 unless the only other is 1."""
    absent = {label for label in labels if label.lower() in _NOT_AVAILABLE}
    minus_one = labels & {"-1", "-1.0"}
    others = labels - absent - minus_one
    if not others or not all(re.fullmatch(r"\d+(\.0)?", label) for label in others):
        return set()
    return absent if others <= {"1", "1.0"} else absent | minus_one


def stored_labels(path: Path, variable: str | None) -> NodeTable:
    """The labels in a `.mat` or `.npz` file, by row number."""
    arrays = (read_mat if format_of(path) == ".mat" else read_numpy)(str(path), read_bytes(path)[1])
    names = [name for name in ([variable] if variable else _MATRIX_NAMES) if name in arrays]
    if not names:
        raise InputError(f"Name the labels of {path} as `column`: {', '.join(arrays)}.")
    labels = arrays[names[0]]
    if labels.ndim == 1 or 1 in labels.shape:
        values = np.ravel(labels.toarray() if hasattr(labels, "toarray") else labels)
        return from_rows(str(path), list(enumerate(values.tolist())), [])
    if labels.ndim != 2 or (labels != 0).sum() != (labels == 1).sum():
        raise InputError(f"{names[0]} in {path} must be one class a node, or a matrix of 0 and 1.")
    return from_rows(str(path), np.transpose(labels.nonzero()).tolist(), [])
