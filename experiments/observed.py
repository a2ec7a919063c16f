"""Observed cascades."""

from typing import Any

import numpy as np

import jaxnre as nre
from experiments.report import KEY, KEYS, header, row, spread
from jaxnre import evaluate

LOGS = "cascades_android", "cascades_christianity"


def simulated() -> nre.CascadeLog:
    """3,000 SI cascades of up to 20 nodes, from random sources."""
    graph = nre.datasets.load("cora").graph
    sources = np.random.default_rng(0).integers(graph.num_nodes, size=3000)
    nodes = np.asarray(
        nre.sampling.cascades(KEY, graph, sources, recovery_rate=0, max_size=20).nodes
    )
    return nre.from_cascades([line[line >= 0].tolist() for line in nodes])


def next_users() -> None:
    """Mean average precision in ranking the users of a fifth of the cascades, over 3 seeds."""
    cells: dict[str, list[str]] = {"CDK": [], "Popularity": [], "Random": []}
    for log in *(nre.datasets.load_cascades(name)[0] for name in LOGS), simulated():
        train, test = evaluate.split_cascades(KEY, log)
        rankings = (
            [nre.spread_scores(nre.cdk(key, train), test.sources) for key in KEYS],
            [np.bincount(train.nodes, minlength=train.num_nodes)],
            [np.zeros(train.num_nodes)],
        )
        for own, runs in zip(cells.values(), rankings, strict=True):
            own.append(spread([evaluate.cascade_ranking(x, test, train.ids).map for x in runs]))
    header("Method", *LOGS, "Simulated on cora")
    for title, own in cells.items():
        row(title, *own)


def watched(name: str) -> tuple[nre.CascadeGraphs, ...]:
    """Cascades to train on and to test on. A log is watched for its median delay."""
    if name not in LOGS:
        return nre.datasets.load_cascade_graphs(name)[::2]
    log, graph = nre.datasets.load_cascades(name)
    train, test = evaluate.split_cascades(KEY, log)
    horizon = float(np.median(train.delays))
    return tuple(nre.observe_cascades(part, graph, horizon) for part in (train, test))


def by_size(train: nre.CascadeGraphs, test: nre.CascadeGraphs, degree: int = 1) -> np.ndarray:
    """The growth by a polynomial in the log of the size."""
    fit = np.polyfit(np.log2(train.sizes), np.log2(1 + train.growth), degree)
    return 2 ** np.polyval(fit, np.log2(test.sizes)) - 1


def log_error(growth: Any, test: nre.CascadeGraphs) -> float:
    """The mean squared error of `log2(1 + growth)`."""
    return float(np.mean((np.log2(1 + growth) - np.log2(1 + test.growth)) ** 2))


def cascade_growth() -> None:
    """Mean squared error of log2(1 + growth) on test cascades, over 3 seeds. Lower is better."""
    names = "deepcas_testnet", *LOGS
    cells: dict[str, list[str]] = {
        x: [] for x in ("DeepCas", "DeepCas, `from_size=False`", "Regression on size", "The mean")
    }
    for train, test in map(watched, names):
        fits = [
            [nre.predict_growth(key, test, nre.deepcas(key, train, from_size=x)) for key in KEYS]
            for x in (True, False)
        ]
        predictions = *fits, [by_size(train, test)], [by_size(train, test, 0)]
        for own, runs in zip(cells.values(), predictions, strict=True):
            errors = [log_error(x, test) for x in runs]
            own.append(f"{np.mean(errors):.2f}" + f" ± {np.std(errors):.2f}" * (len(runs) > 1))
    header("Method", *names)
    for title, own in cells.items():
        row(title, *own)
