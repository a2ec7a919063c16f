"""Graphlet degrees, from rooted homomorphism counts."""

from typing import Literal

import numpy as np

from jaxnre.base.errors import InputError, TooLargeError
from jaxnre.base.memory import require_floats
from jaxnre.base.tracing import is_concrete
from jaxnre.graph import Graph
from jaxnre.graph.compiled import checked
lazy from jaxnre.proximity.graphlets import apexes, catalogue, cycles, elimination, skeleton
lazy from jaxnre.proximity.graphlets.skeleton import Skeleton

_MAX_WORK = 2e9  # in sparse multiplications; a few minutes
_QUICK_WORK = 5e7
_FOR_FIVE = "Use `size=4`, which counts the 15 orbits of graphlets up to four nodes"


@checked
def graphlet_degrees(graph: Graph, size: Literal[4, 5] = 5) -> np.ndarray:
    """How often each node is in each orbit of the graphlets of up to `size` nodes (Przulj, 2007).

    The counts are exact. Direction, weights and loops are ignored. This runs on the host, so call
    it outside `jit`. Size 4 costs about as much as listing the triangles. Size 5 follows the paths
    of three steps, and is refused at once if hubs make those too many.

    Returns:
        NumPy int64, of shape `(num_nodes, 15)` or `(num_nodes, 73)`. Take `np.log1p` before handing
        it to JAX, whose integers have 32 bits.

    Example:
        >>> graphlet_degrees(nre.star(4), size=4)[0, :8].tolist()
        [4, 0, 6, 0, 0, 0, 0, 4]
    """
    # SciPy's sparse module is slow to import, so `import jaxnre` leaves it out.
    if not is_concrete(graph):
        raise InputError("Graphlets are counted on the host. Count them before `jit` or `vmap`.")
    simple = skeleton.Skeleton(graph.to_scipy())
    _check_reach(simple, size)
    cliques = cycles.cliques(simple, size)
    evaluator = elimination.Evaluator(simple, cliques.triangles)
    # A closed walk of four steps is a cycle, or goes out and back along one or two edges.
    degrees = simple.degrees
    retraced = degrees * (degrees - 1) + evaluator.sparse(None) @ degrees
    known = {8: 2 * cycles.four_cycles(simple) + retraced, 14: 6 * cliques.fours}
    if size == 5:
        common = elimination.Link(None, (), None)
        in_triangle = evaluator.link(common._replace(masked=True)) > 0
        known |= apexes.apex_counts(simple, in_triangle, evaluator.link(common))
        known[72] = 24 * cliques.fives
    homomorphisms = [
        known[orbit] if orbit in known else evaluator.weight(elimination.formula(pattern))
        for orbit, pattern in enumerate(catalogue.PATTERNS[: catalogue.NUM_ORBITS[size]])
    ]
    return catalogue.orbit_counts(np.array(homomorphisms), size).T[np.argsort(simple.order)]


def quick_size(graph: Graph) -> Literal[4, 5]:
    """5 if that takes a few seconds at most on this graph, else 4."""
    return 5 if _cost_of_five(Skeleton(graph.to_scipy()))[0] <= _QUICK_WORK else 4


def _cost_of_five(graph: Skeleton) -> tuple[float, float]:
    """About how much work 73 orbits take, and how many floats."""
    degrees, higher = graph.degrees.astype(float), graph.count_from(graph.upward).astype(float)
    two_steps = np.bincount(graph.sources, degrees[graph.targets], graph.num_nodes)
    within_two = np.minimum(two_steps, graph.num_nodes)
    sociable = graph.count_from(graph.degrees[graph.targets] > 1).astype(float)
    work = within_two @ degrees + np.sum(sociable**3) / 200 + np.sum(higher**4) / 100
    return float(work), float(50 * within_two.sum())


def _check_reach(graph: Skeleton, size: int) -> None:
    """Refuse counts that could pass int64, or that would take too much time or memory."""
    top, remedy = int(graph.degrees[-1]), _FOR_FIVE if size == 5 else "Drop the largest hubs"
    if top ** (size - 1) >= 2**63:
        raise TooLargeError(f"With a degree of {top:,}, graphlet counts can pass int64. {remedy}.")
    work, floats = _cost_of_five(graph) if size == 5 else (0, 0)
    if work > _MAX_WORK:
        raise TooLargeError(
            f"73 orbits are out of reach on this graph, whose top degree is {top:,}. {remedy}."
        )
    triangles = np.sum(graph.count_from(graph.upward).astype(float) ** 2)
    require_floats(floats + 3 * triangles, "Counting these graphlets", remedy)
