"""Weights of orders by gradient descent and by a grid. This is timed, so run nothing else."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

import jaxnre as nre
from experiments.progress import timed
from experiments.report import KEY, header, micro_f1, row
from jaxnre import evaluate
from jaxnre.evaluate.links import factors
from jaxnre.methods.factorization.arope import adjacency_spectrum, polynomial_svd
from jaxnre.methods.scales import from_svd

_FOLDS = 5
_PAIRS = 2**12  # as many as the learners take


class Task(NamedTuple):
    """The graph to learn on, what to learn from, how a grid is judged, and the final test."""

    graph: nre.Graph
    given: dict[str, Any]
    validate: Callable[[nre.Embedding], Any]
    test: Callable[[nre.Embedding], float]


@jax.jit
def _auc(embedding: nre.Embedding, pairs: Any) -> Any:
    left, right = factors(embedding, "fitted", False)
    return evaluate.auc(*(jnp.sum(left[x[:, 0]] * right[x[:, 1]], axis=1) for x in pairs))


def _links(data: nre.Dataset) -> Task:
    test = evaluate.split_edges(KEY, data.graph)
    links = evaluate.split_edges(KEY, test.train, 0.15)
    pairs = [np.random.default_rng(0).permutation(x)[:_PAIRS] for x in links[1:]]
    return Task(
        links.train,
        {"links": links},
        lambda fit: _auc(fit.anonymous(), pairs),
        lambda fit: 100 * float(_auc(fit.anonymous(), test[1:])),
    )


def _labels(data: nre.Dataset) -> Task:
    train, test = (np.asarray(x[0]) for x in evaluate.split_nodes(KEY, data.labels, num_splits=1))
    size = len(train) // _FOLDS
    turned = np.stack([np.roll(train, fold * size) for fold in range(_FOLDS)])
    return Task(
        data.graph,
        {"labels": data.labels, "train": train},
        lambda fit: micro_f1(fit.vectors, data.labels, splits=(turned[:, size:], turned[:, :size])),
        lambda fit: micro_f1(fit.vectors, data.labels, splits=(train, test)),
    )


@jax.jit
def _arope(graph: nre.Graph, spectrum: Any, weights: Any) -> nre.Embedding:
    return from_svd(graph, polynomial_svd(spectrum, weights, dim=128))


def _arope_grid(task: Task) -> list[Callable[[], nre.Embedding]]:
    """One eigenproblem serves all. A coordinate is what an order gives the largest eigenvalue."""
    spectrum = adjacency_spectrum(KEY, task.graph, 128)
    units = task.graph.num_nodes / float(spectrum.values[0]) ** np.arange(1, 4)
    if "links" in task.given:  # whose score ignores the scale
        points = itertools.product([1], *[np.geomspace(0.01, 1000, 8)] * 2)
    else:
        points = itertools.product(np.geomspace(0.01, 10, 4), repeat=3)
    return [partial(_arope, task.graph, spectrum, np.float32(units * x)) for x in points]


def _neu_grid(task: Task, start: nre.Embedding) -> list[Callable[[], nre.Embedding]]:
    points = itertools.product(np.arange(-2, 6) / 2, np.arange(-2, 6) / 4)
    return [partial(nre.neu, task.graph, start, one_step=a, two_step=b) for a, b in points]


def _compare(task: Task, learn: Any, grid: Any, default: nre.Embedding) -> list[str]:
    def search() -> nre.Embedding:
        fits = grid()
        return fits[int(np.argmax([task.validate(fit()) for fit in fits]))]()

    runs = [[timed(run) for _ in range(2)] for run in (partial(learn, **task.given), search)]
    scores = task.test(default), *(task.test(pair[0][1]) for pair in runs)
    return [*(f"{x:.1f}" for x in scores), *(f"{a[0]:.1f} / {b[0]:.1f}" for a, b in runs)]


def learned_orders() -> None:
    """Test AUC or Micro-F1 of learned weights, and of the best of 64 on the validation data."""
    scores = "Default", "Learned", "Grid"
    header("Graph", "Task", "Method", *scores, "Learning s, cold / warm", "Grid s")
    for name, make in itertools.product(("cora", "ppi", "blogcatalog"), (_links, _labels)):
        task = make(nre.datasets.load(name))
        graph, start = task.graph, nre.netmf(KEY, task.graph, window=1)
        for method, default, learn, grid in [
            ("AROPE", nre.arope(KEY, graph), partial(nre.learn_arope, KEY, graph), _arope_grid),
            (
                "NEU",
                nre.neu(graph, start),
                partial(nre.learn_neu, KEY, graph, start),
                partial(_neu_grid, start=start),
            ),
        ]:
            jax.clear_caches()
            adjacency_spectrum(KEY, graph, 128)  # both need it, so neither pays for compiling it
            row(
                name,
                make.__name__[1:],
                method,
                *_compare(task, learn, partial(grid, task), default),
            )
