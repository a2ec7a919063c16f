"""What the readers of graphs share: the caller's overrides, and the formats."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_floats
from jaxnre.graph.edges import Merge
from jaxnre.io.files import format_of

Format = Literal[
    "edge_list", "adjacency_list", "matrix_market", "matlab", "numpy", "graphml", "gml", "gexf",
    "pajek", "matrix", "excel", "parquet",
]  # fmt: skip

SIDES_NOTE = "bipartite, so ids start with 'left:' and 'right:'"

_SUFFIXES: dict[str, Format] = {
    ".adjlist": "adjacency_list",
    ".adj": "adjacency_list",
    ".mtx": "matrix_market",
    ".mat": "matlab",
    ".npz": "numpy",
    ".npy": "numpy",
    ".graphml": "graphml",
    ".gml": "gml",
    ".gexf": "gexf",
    ".xlsx": "excel",
    ".xls": "excel",
    ".ods": "excel",
    ".parquet": "parquet",
}
_OPENINGS: dict[Format, bytes] = {
    "matrix_market": rb"%+MatrixMarket",
    "pajek": rb"(%.*\n+)*\*(vertices|network)\b",
    "graphml": rb"(<[?!][^>]*>\s*)*<graphml",
    "gexf": rb"(<[?!][^>]*>\s*)*<gexf",
    "gml": rb"((Creator|Version) .*\n+)*graph\s*\[",
}
_FLOATS_PER_ID = 50


class Options(NamedTuple):
    """The settings of `read_graph` that say what the contents mean."""

    directed: bool | None = None
    header: bool | None = None
    source: str | None = None
    target: str | None = None
    weight: bool | str | None = None
    bipartite: bool | None = None
    merge: Merge | None = None
    variable: str | None = None


def format_in(name: Path, data: bytes) -> Format:
    """The format that a file's first bytes declare, else that of its suffix, else an edge list."""
    opening = data[: 2**12].removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n").lstrip()
    for kind, pattern in _OPENINGS.items():
        if re.match(pattern, opening, re.I):
            return kind
    if format_of(name) in (".json", ".dot", ".gv", ".pkl", ".pickle", ".gpickle"):
        raise InputError(f"{name} is in no format that is read. Export it as CSV or GraphML.")
    return _SUFFIXES.get(format_of(name), "edge_list")


def numbered_ids(name: str, count: int, prefix: str = "") -> list[str]:
    """The ids of a file that numbers its nodes from 1, unless it declares too many."""
    require_floats(
        _FLOATS_PER_ID * count, f"{name} declares {count:,} nodes, and", "Check that line"
    )
    return [f"{prefix}{k}" for k in range(1, count + 1)]
