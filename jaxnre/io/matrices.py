"""Graphs stored as matrices: Matrix Market, MATLAB and NumPy."""

import dataclasses
import io
import re
import zipfile
from typing import Any

import numpy as np
import polars as pl
import scipy.io
import scipy.sparse

from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_floats
from jaxnre.graph import Graph, from_edges, from_scipy
from jaxnre.graph.ids import SIDES
from jaxnre.io.files import parsing
from jaxnre.io.options import SIDES_NOTE, Options, numbered_ids
from jaxnre.io.table import Table

_ADJACENCY_NAMES = ("network", "Network", "A", "W", "adjacency", "adj", "adj_matrix", "")
_EDGE_NAMES = ("edge_index", "edges")
_WEIGHT_NAMES = ("edge_weight", "weights")
FEATURE_NAMES = ("features", "Attributes", "fea", "attr", "attr_matrix", "x")


def read_matrix_market(name: str, text: str, options: Options) -> Graph:
    """Ids are the row numbers as written, from 1."""
    # Network Repository writes the banner with one % sign.
    data = re.sub(r"\A\s*%+MatrixMarket", "%%MatrixMarket", text, count=1, flags=re.I).encode()
    with parsing(name, "Matrix Market", "For a plain list of edges, set `format` to edge_list"):
        height, width, entries, _, field, symmetry = scipy.io.mminfo(io.BytesIO(data))
        if entries > len(data):
            raise ValueError(f"it declares {entries:,} entries, and is cut short")
        two_sided = options.bipartite or (options.bipartite is None and height != width)
        ids = numbered_ids(name, height, SIDES[0] * two_sided)
        ids += numbered_ids(name, width * two_sided, SIDES[1])
        matrix = scipy.io.mmread(io.BytesIO(data.rstrip() + b"\n"), spmatrix=False)
    notes = [f"Matrix Market, {field} and {symmetry}"]
    return _from_matrix(matrix, options._replace(bipartite=two_sided), notes, ids)


def read_dense(table: Table, options: Options) -> Graph:
    """A matrix as delimited text. Ids are those of its header, or else the row numbers from 0."""
    (height, width), ids = table.cells.shape, None
    corner = table.cells[:1, :1].cast(pl.Float64, strict=False).item()
    if options.header or (options.header is None and (corner is None or height == width + 1)):
        ids = table.cells.row(0)[width - height + 1 :]
        table = table._replace(cells=table.cells[1:, -len(ids) :], lines=table.lines[1:])
    columns = [table.numbers(x, "an entry", "set `header`").to_numpy() for x in table.cells.columns]
    return _from_matrix(
        np.column_stack(columns), options._replace(bipartite=False), ["a matrix"], ids
    )


def read_mat(name: str, data: bytes) -> dict[str, Any]:
    """The numeric matrices in a MATLAB file, and in its structures."""
    with parsing(name, "a MATLAB file", "Save it with `save -v7`"):
        contents = scipy.io.loadmat(io.BytesIO(data), spmatrix=False)
    for key, value in list(contents.items()):
        if getattr(value, "size", 0) == 1 and value.dtype.names:
            contents |= {f"{key}.{field}": value[field].item() for field in value.dtype.names}
    return _numeric(contents)


def read_numpy(name: str, data: bytes) -> dict[str, Any]:
    """The numeric arrays in a `.npy` or `.npz` file, with the parts of sparse matrices joined."""
    with parsing(name, "NumPy arrays", "Save it with `scipy.sparse.save_npz`, without pickle"):
        if not zipfile.is_zipfile(io.BytesIO(data)):
            return {"": np.load(io.BytesIO(data))}
        with np.load(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.zip.infolist())
            require_floats(size, f"Unpacking {name}", "Save the graph on its own, and sparse")
            if "format" in archive:
                return {"": scipy.sparse.load_npz(io.BytesIO(data))}
            arrays = {key: archive[key] for key in archive if not _pickled(archive, key)}
        for stem in [key.removesuffix("indptr") for key in arrays if key.endswith("indptr")]:
            *parts, shape = (arrays.pop(stem + x) for x in ("data", "indices", "indptr", "shape"))
            arrays[stem[:-1]] = scipy.sparse.csr_array(tuple(parts), tuple(shape))
    return _numeric(arrays)


def _pickled(archive: Any, key: str) -> bool:
    with archive.zip.open(f"{key}.npy") as member:
        return b"'|O'" in member.read(128)


def _numeric(contents: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in contents.items() if hasattr(v, "dtype") and v.dtype.kind in "biufc"}


def graph_from_arrays(name: str, arrays: dict[str, Any], options: Options) -> Graph:
    """The graph among named arrays, with its features if they are there. Ids count from 0."""
    shapes = {key: np.shape(array) for key, array in arrays.items() if np.ndim(array) == 2}
    square = [key for key, (height, width) in shapes.items() if height == width > 1]
    usual = [key for key in shapes if key.rpartition(".")[2] in _ADJACENCY_NAMES]
    listed = [key for key in shapes if key in _EDGE_NAMES and 2 in shapes[key]]
    if "" in shapes and shapes[""][1] == 2 != shapes[""][0] and not options.bipartite:
        listed = [""]
    candidates = [key for key in usual if key in square or options.bipartite] or listed or square
    if options.variable:
        candidates = [key for key in shapes if key == options.variable]
    if len(candidates) != 1:
        listing = ", ".join(f"{key} {shape}".strip() for key, shape in shapes.items())
        raise InputError(
            f"{name} holds {listing or 'no matrices'}. One must be a square adjacency matrix; name "
            "it as `variable`. For a matrix between two kinds of node, set `bipartite`."
        )
    (chosen,) = candidates
    matrix, notes = arrays[chosen], [f"adjacency from {chosen}"] * bool(chosen)
    found = [key for key in FEATURE_NAMES if key in shapes and key != chosen]
    if chosen in listed:
        ends = matrix if len(matrix) == 2 and chosen == "edge_index" else matrix.T
        weights = next((arrays[key] for key in _WEIGHT_NAMES if key in arrays), None)
        size = shapes[found[0]][0] if found else int(ends.max(initial=0)) + 1
        size = int(np.ravel(arrays.get("num_nodes", size))[0])
        require_floats(50 * size, f"{name}, with {size:,} nodes,", "Use `from_edges`")
        matrix = from_edges(ends[0], ends[1], weights, num_nodes=size, directed=True).to_scipy()
    if hasattr(matrix, "check_format"):  # SciPy trusts the indices of a stored matrix
        with parsing(name, "a sparse matrix"):
            matrix.check_format(full_check=True)
    require_floats(4 * sum(matrix.shape), f"{name}, of shape {matrix.shape},", "Use a subgraph")
    found = [key for key in found if shapes[key][0] == matrix.shape[0] and not options.bipartite]
    ids = None
    if options.bipartite:
        ids = [f"{side}{k}" for side, n in zip(SIDES, matrix.shape, strict=True) for k in range(n)]
    notes += [f"features from {key}" for key in found[:1]]
    return _from_matrix(matrix, options, notes, ids, arrays[found[0]] if found else None)


def _from_matrix(
    matrix: Any, options: Options, notes: list[str], ids: Any, features: Any = None
) -> Graph:
    directed = options.directed
    if isinstance(options.weight, str):
        raise InputError(
            "A matrix's entries are its weights. Leave `weight` out, or make it false."
        )
    if options.weight is False:
        matrix = matrix != 0
    if options.bipartite:
        arcs, directed = scipy.sparse.coo_array(matrix), bool(directed)
        ends = arcs.row, arcs.col + arcs.shape[0]
        matrix, notes = (
            scipy.sparse.coo_array((arcs.data, ends), (len(ids),) * 2),
            [*notes, SIDES_NOTE],
        )
    graph = from_scipy(matrix, features, ids=ids, directed=directed, merge=options.merge)
    return dataclasses.replace(graph, notes=tuple(notes))
