"""Reading graphs."""

import dataclasses
import re
from pathlib import Path
from typing import Any

import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.graph import Graph, from_scipy
from jaxnre.graph.edges import Merge
from jaxnre.io.files import PathLike, format_of, read_text, reading

_ADJACENCY_NAMES = ("network", "Network", "A", "W", "adjacency", "adj")
_FEATURE_NAMES = ("features", "Attributes", "fea")
_OTHER_FORMATS = {".mtx", ".npz", ".npy", ".gml", ".graphml", ".gexf", ".adjlist", ".json", ".xlsx"}
_OTHER_FORMATS |= {".xls", ".parquet", ".zip", ".tar", ".dot"}
_OTHER_OPENINGS = re.compile(r"\s*(%%?MatrixMarket|\*(vertices|network)\b|<\?xml|graph\s*\[)", re.I)


def read_graph(
    path: PathLike,
    directed: bool | None = None,
    *,
    header: bool | None = None,
    source: str | None = None,
    target: str | None = None,
    weight: bool | str | None = None,
    delimiter: str | None = None,
    comments: str = "#%",
    encoding: str = "utf-8-sig",
    merge: Merge | None = None,
    variable: str | None = None,
) -> Graph:
    """Read an edge list or a MATLAB file. Either may be compressed: `.gz`, `.bz2` or `.xz`.

    The ids of an edge list are strings, as written, in order of first appearance; those of a `.mat`
    file are its row numbers from 0. `graph.notes` lists what was assumed, and each setting below
    overrides one guess.

    Args:
        path: The file.
        directed: By default as the file declares, else undirected. A matrix is directed unless it
            is symmetric.
        header: Whether the first row names the columns.
        source: The name of the column in which edges start.
        target: The name of the column in which they end.
        weight: The name of the column of weights, true for the first spare column, or false.
        delimiter: One character. A space stands for any run of spaces and tabs.
        comments: A line that starts with one of these characters is a comment.
        encoding: The encoding of the text.
        merge: How repeated edges combine: see `from_edges`.
        variable: The name of the adjacency matrix in a `.mat` file.
    """
    path = Path(path)
    if format_of(path) == ".mat":
        return graph_from_mat(
            read_mat(path), str(path), directed, variable, weight is not False, merge
        )

    from jaxnre.io.edge_list import graph_from_table
    from jaxnre.io.table import parse_table

    if format_of(path) in _OTHER_FORMATS or _OTHER_OPENINGS.match(
        text := read_text(path, encoding)
    ):
        raise InputError(
            f"{path} is not an edge list or a .mat file. Export it as CSV, or read it with SciPy "
            "or NetworkX and call `from_scipy` or `from_networkx`."
        )
    table = parse_table(str(path), text, delimiter, comments)
    return graph_from_table(
        table, directed=directed, header=header, ends=(source, target), weight=weight, merge=merge
    )


def read_mat(path: Path) -> dict[str, Any]:
    """The numeric matrices in a MATLAB file."""
    import scipy.io

    with reading(path, "rb") as file:
        try:
            contents = scipy.io.loadmat(file)
        except Exception as error:  # SciPy raises many kinds for a damaged file
            raise InputError(
                f"{path} is not a MATLAB file that SciPy reads ({error}). Save it with `save -v7`."
            ) from None
    numeric = (name for name, value in contents.items() if hasattr(value, "dtype"))
    return {name: contents[name] for name in numeric if contents[name].dtype.kind in "biufc"}


def graph_from_mat(
    matrices: dict[str, Any],
    name: str,
    directed: bool | None = None,
    variable: str | None = None,
    weighted: bool = True,
    merge: Merge | None = None,
) -> Graph:
    """The graph among the matrices of a MATLAB file, with its features if they are there."""
    shapes = {key: np.shape(matrix) for key, matrix in matrices.items()}
    square = [key for key, shape in shapes.items() if shape == (shape[0],) * 2 and shape[0] > 1]
    usual = [key for key in square if key in _ADJACENCY_NAMES]
    candidates = [key for key in shapes if key == variable] if variable else usual or square
    if len(candidates) != 1:
        listing = ", ".join(f"{key} {shape}" for key, shape in shapes.items()) or "no matrices"
        raise InputError(
            f"{name} holds {listing}. One must be a square adjacency matrix; name it as `variable`."
        )
    (chosen,) = candidates
    adjacency = matrices[chosen] if weighted else matrices[chosen] != 0
    found = [key for key in _FEATURE_NAMES if shapes.get(key, (0,))[0] == shapes[chosen][0]]
    graph = from_scipy(
        adjacency, matrices[found[0]] if found else None, directed=directed, merge=merge
    )
    notes = (f"adjacency from {chosen}", *(f"features from {key}" for key in found[:1]))
    return dataclasses.replace(graph, notes=notes)
