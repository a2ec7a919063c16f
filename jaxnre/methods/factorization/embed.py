"""The recommended default."""

from jax import Array

from jaxnre import proximity
from jaxnre.base.settings import Order, Size
from jaxnre.graph import Embedding, Graph
from jaxnre.methods.decorator import method
from jaxnre.methods.factorization.routes import Route, by_size
from jaxnre.proximity.cells import affordable_cells

_FEWEST_CELLS, _MOST_CELLS = 256, 1024
_ENTRIES = 2**27  # of nodes by cells, past which the cells get fewer
_LENGTH = 2.0  # suits a linear classifier with the usual penalty of 1


def _usual_cells(num_nodes: int, dim: int) -> int:
    return max(affordable_cells(num_nodes, _ENTRIES, _FEWEST_CELLS, _MOST_CELLS), 2 * dim)


@method(
    staged=True,
    undirected=True,
    prepare=by_size(_usual_cells, exact_up_to=_MOST_CELLS, tables=3, copies=(1, 2)),
)
def embed(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    window: Order = 4,
    route: Route | None = None,
    num_cells: Size | None = None,
) -> Embedding:
    """The recommended default: NetMF's quality, in time and memory linear in the graph.

    This is jaxnre's own recipe. It cuts the graph into cells of like nodes, factorizes how much
    more often than by chance a short walk from each node is in each cell, and smooths the factors
    over the edges. Rows have length 2; isolated nodes get zeros.

    Args:
        key: Decides the cells and starts the solver.
        graph: Undirected, or taken as A + A^T.
        dim: The width of the vectors.
        window: The longest walk, in steps. Traced.
        route: "exact" makes each node a cell. By default that is done up to 1,024 nodes.
        num_cells: By default 1,024, falling to 256 on large graphs, and at least twice `dim`.
    """
    num_cells = num_cells or graph.num_nodes
    cells = proximity.cells(key, graph, num_cells)
    vectors, status = proximity.cell_vectors(key, graph, cells, num_cells, dim, window)
    return Embedding(_LENGTH * vectors, graph.ids, status=status)
