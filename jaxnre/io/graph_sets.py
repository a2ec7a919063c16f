"""Sets of small graphs in the format of the TU collection (Morris et al., 2020)."""

import io
from pathlib import Path
from typing import Any

import jraph
import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.graph.batches import GraphSet
from jaxnre.io.files import PathLike, parsing, read_text


def read_graph_set(folder: PathLike) -> GraphSet:
    """Read a folder with `NAME_A.txt`, `NAME_graph_indicator.txt` and any labels and attributes.

    The `nodes` and the `edges` of the batch are dictionaries with `labels`, as integers, and
    `attributes`, as floats, where there are such files. Classes are numbered in sorted order.
    """
    found = sorted(Path(folder).expanduser().glob("[!.]*_A.txt"))
    if len(found) != 1:
        raise InputError(f"{folder} must be a folder with one file NAME_A.txt, not {len(found)}.")

    def table(part: str, count: int | None = None) -> Any:
        path = found[0].with_name(found[0].name.replace("_A.txt", f"_{part}.txt"))
        if count is not None and not path.exists():
            return None
        text, dtype = read_text(path).strip(), "f4" if "attributes" in part else "i4"
        if not text:
            raise InputError(f"{path} is empty. Save it again.")
        with parsing(path, "rows of numbers with commas between them"):
            rows = np.loadtxt(io.StringIO(text), dtype, delimiter=",", comments=None, ndmin=2)
        if count not in (None, len(rows)) or not np.isfinite(rows).all():
            raise InputError(f"{path} must have {count} rows of finite numbers. Save it again.")
        return rows

    ends, owners = table("A") - 1, table("graph_indicator").ravel() - 1
    if owners[0] != 0 or not np.isin(np.diff(owners), (0, 1)).all():
        raise InputError(f"In {folder}, the graphs must be numbered from 1, with nodes in order.")
    if ends.shape[1] != 2 or np.any(ends // len(owners)) or np.diff(owners[ends]).any():
        raise InputError(f"{found[0]} must list pairs of nodes of one graph, numbered from 1.")
    order, sizes = np.argsort(owners[ends[:, 0]], kind="stable"), np.bincount(owners)
    nodes, edges = (
        {
            name: rows[places]
            for name in ("labels", "attributes")
            if (rows := table(f"{kind}_{name}", len(places))) is not None
        }
        for kind, places in (("node", np.arange(len(owners))), ("edge", order))
    )
    senders, receivers = ends[order].T
    counts: Any = sizes, np.bincount(owners[senders], minlength=len(sizes))
    labels = table("graph_labels", len(sizes))
    classes = None if labels is None else np.unique(labels[:, 0], return_inverse=True)[1]
    return GraphSet(jraph.GraphsTuple(nodes, edges, receivers, senders, None, *counts), classes)
