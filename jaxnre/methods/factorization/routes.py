"""Choosing between a dense proximity and its sketch, whose columns are cells of nodes."""

from collections.abc import Callable
from typing import Any, Literal

from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_floats, require_room
from jaxnre.base.mesh import num_shards
from jaxnre.graph import Graph
from jaxnre.linalg.solvers import sample_size

Route = Literal["exact", "sketch"]
Prepare = Callable[[dict[str, Any]], dict[str, Any]]

MAX_EXACT = 20_000  # nodes; a rule by free memory would give other vectors on another day
EXACT = {"route": "exact", "num_cells": None}
_WORKING_COLUMNS = 192


def by_size(
    usual_cells: Callable[[int, int], int],
    exact_up_to: int = MAX_EXACT,
    *,
    tables: int,
    copies: tuple[int, int],
) -> Prepare:
    """A method's preparation: settle `route` and `num_cells`, and refuse what cannot fit.

    Args:
        usual_cells: The number of cells, given the number of nodes and `dim`.
        exact_up_to: The most nodes for which the exact route is the default.
        tables: How many arrays of the result's shape the method holds at once.
        copies: How many arrays of nodes by cells, in the sketch and in the exact route.
    """

    def prepare(arguments: dict[str, Any]) -> dict[str, Any]:
        graph: Graph = arguments["graph"]
        n = graph.num_nodes
        dim, route, count = (arguments[name] for name in ("dim", "route", "num_cells"))
        if route == "exact" and count is not None:
            raise InputError("`num_cells` is a setting of the sketch. Leave it out, or the route.")
        if count is not None and count < min(dim // (arguments.get("max_order") or 1), n):
            raise InputError(f"{count} cells cannot fill a `dim` of {dim}. Raise `num_cells`.")
        if route == "exact" or (route is None and count is None and n <= exact_up_to):
            count = n

        def cells_for(dim: int) -> int:
            return int(min(count or usual_cells(n, dim), n))

        def floats(dim: int) -> float:
            width = cells_for(dim)
            columns = copies[width == n] * width + tables * dim + _WORKING_COLUMNS
            sample = 0 if width == n else 2 * width * min(sample_size(width), n)
            return float(n * columns + sample + 6 * graph.capacity * num_shards())

        if count == n:
            remedy = 'Use `route="sketch"`, whose memory is linear'
            require_floats(floats(1), f"On {n:,} nodes the exact route is dense, and", remedy)
        require_room(floats, "`dim`", dim, f"Embedding {n:,} nodes")
        return EXACT if cells_for(dim) == n else {"route": "sketch", "num_cells": cells_for(dim)}

    return prepare
