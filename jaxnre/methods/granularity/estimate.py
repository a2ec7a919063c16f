"""How long a call will take."""

import contextlib
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from jax import Array

from jaxnre import proximity
from jaxnre.base.errors import InputError
from jaxnre.base.tracing import is_concrete
from jaxnre.evaluate.members import Fitter
from jaxnre.graph import Embedding, Graph
from jaxnre.methods.factorization.embed import embed, settled
from jaxnre.methods.granularity.cost import Prices, stage_work
from jaxnre.methods.granularity.harp import harp


class Estimate(NamedTuple):
    """Seconds on this machine. A process compiles once for each size of graph."""

    running: float
    compiling: float

    def __repr__(self) -> str:
        return f"about {self.running:,.1f} s, and {self.compiling:.1f} s to compile"


class _Enough(Exception):
    """Stops a trial run."""


def estimate_seconds(
    method: Callable[..., Embedding], key: Array, graph: Graph, **settings: Any
) -> Estimate:
    """About how long `method(key, graph, **settings)` would take.

    For `embed`, its operations are counted and priced by a few small products. A trained method
    runs for three rounds, so what it compiles first is then ready. Other methods iterate until
    they converge, which cannot be foreseen, and are refused.
    """
    if not callable(method) or not is_concrete((key, graph, settings)):
        raise InputError("Call `estimate_seconds(method, key, graph)`, outside `jit` and `vmap`.")
    fitter = Fitter(method)
    function, settings = fitter.function, fitter.bound | settings
    if function is not embed and "progress" not in fitter.signature.parameters:
        raise InputError(
            f"{fitter.signature.name} has no estimate. Pass `embed` or a trained method itself, "
            "with its settings as keywords. The others run until a solver converges."
        )
    given = fitter.signature.bind(key, graph, **settings)
    if function is embed:
        return _counted(graph, given | settled(given))
    if function is harp:
        sizes = (given["hierarchy"] or proximity.coarsen(graph)).sizes
        finest = estimate_seconds(given["base"], key, graph, dim=given["dim"])
        return Estimate(finest.running * sum(sizes) / sizes[0], finest.compiling * len(sizes))
    settings.pop("checkpoint", None)
    (cold,), _, _ = _rounds(1, function, key, graph, settings)
    (first, second), between, total = _rounds(2, function, key, graph, settings)
    return Estimate(first + (second - first) / between * (total - 1), max(cold - first, 0))


def _counted(graph: Graph, settings: dict[str, Any]) -> Estimate:
    count, prices = settings["num_cells"] or graph.num_nodes, Prices.measured(graph)
    first, *later = stage_work(graph, settings["dim"], count, int(settings["window"])).values()
    return Estimate(sum(map(prices.running, later)), sum(map(prices.compiling, [first, *later])))


def _rounds(
    count: int, method: Callable[..., Embedding], key: Array, graph: Graph, settings: dict[str, Any]
) -> tuple[list[float], int, int]:
    """When a run first reports, the rounds between the last two reports, and the rounds in all."""
    began, ends, reports = time.perf_counter(), [], [(-1, 1), (0, 1)]

    def note(done: int, total: int) -> None:
        ends.append(time.perf_counter() - began)
        reports.append((done, total))
        if len(ends) == count:
            raise _Enough

    with contextlib.suppress(_Enough):
        method(key, graph, **settings | {"progress": note})
    (before, _), (done, total) = reports[-2:]
    return ends + [time.perf_counter() - began] * (count - len(ends)), done - before, total
