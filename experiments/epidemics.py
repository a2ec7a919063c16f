"""The epidemic samplers and methods. The authors' scores were not available to compare with."""

from functools import partial
from typing import Any

import jax
import networkx
import numpy as np
from matplotlib import pyplot
from scipy import stats

import jaxnre as nre
from experiments.contest import Contender, contend
from experiments.report import KEY, KEYS, header, row, spread
from jaxnre import evaluate, plot, sampling

METHODS = {
    "DeepWalk": nre.deepwalk,
    "EpiRep": nre.epirep,
    "EpiRep, skip-gram": partial(nre.epirep, objective="skip_gram"),
    "EpiRep, one rate for all": partial(nre.epirep, infection_rate=1.0),
    "EpiRep, SIR at rates 1 and 1": partial(nre.epirep, infection_rate=1.0, recovery_rate=1.0),
    "EpiRep, independent at 0.3": partial(nre.epirep, probability=0.3),
    "EpiEm": nre.epiem,
    "CL-Walk": nre.cl_walk,
    "CL-Walk, CBOW": partial(nre.cl_walk, objective="cbow"),
    "SPaE": nre.spae,
}


def epirep() -> Any:
    """EpiRep's classification and clustering beside DeepWalk and the role methods."""
    sets = {name: nre.datasets.load(name) for name in ("cora", "email_eu_core")}
    figure, axes = pyplot.subplots(1, 3, figsize=(13, 3.9), layout="constrained")
    ratios, curves = [0.1, 0.3, 0.5, 0.7, 0.9], ("DeepWalk", "EpiRep", "EpiEm")
    header("Method", *(f"{name} {metric}" for name in sets for metric in ("accuracy", "NMI")))
    for title, method in METHODS.items():
        cells = []
        for ax, (name, (graph, labels)) in zip(axes, sets.items(), strict=False):
            fits = np.stack([method(key, graph).vectors for key in KEYS])
            accuracy = evaluate.node_classification(KEY, fits, labels).runs("micro_f1")
            nmi = [evaluate.node_clustering(KEY, x, labels, num_runs=2).runs("nmi") for x in fits]
            cells += [spread(accuracy), spread(np.array(nmi))]
            if title in curves:
                scores = evaluate.node_classification(KEY, fits, labels, train_ratio=ratios)
                ax.plot(np.multiply(ratios, 100), 100 * scores.micro_f1.mean(0), "o-", label=title)
                ax.set(title=name, xlabel="labels for training, %", ylabel="accuracy, %")
            if (title, name) == ("EpiRep", "cora"):
                plot.embedding(fits[0], labels, projection="tsne", ax=axes[2]).get_legend().remove()
        row(title, *cells)
    axes[0].legend(frameon=False)
    axes[2].set_title("EpiRep on cora, by class")
    print(
        "\nDefaults, 3 keys. Accuracy is with 10% of the labels over 10 splits; NMI is of k-means."
    )
    return figure


def communities() -> None:
    """NMI of `epidemic_communities` with the classes, beside Louvain's."""
    header("Graph", "Ours", "Louvain")
    for name in "cora", "email_eu_core":
        graph, labels = nre.datasets.load(name)
        ours = [nre.epidemic_communities(key, graph, int(labels.max()) + 1) for key in KEYS]
        theirs = np.zeros((len(KEYS), graph.num_nodes), int)
        for seed, clusters in enumerate(theirs):
            parts = networkx.community.louvain_communities(graph.to_networkx(), seed=seed)
            for number, part in enumerate(parts):
                clusters[graph.ids.rows(part)] = number
        row(
            name,
            *(spread(np.array([evaluate.nmi(x, labels) for x in runs])) for runs in (ours, theirs)),
        )


def rankings() -> None:
    """Kendall's tau between each ranking of the nodes and fresh simulations of SIR."""
    header("Graph", "Fresh simulations of", "Ours", "Degree", "k-core", "A second set of them")
    for name in "cora", "email_eu_core", "airports_usa":
        graph = nre.datasets.load(name).graph
        simple, n = graph.to_networkx(), graph.num_nodes
        simple.remove_edges_from(list(networkx.selfloop_edges(simple)))
        baselines = graph.degrees, list(networkx.core_number(simple).values())
        sources = np.random.default_rng(0).choice(n, 200, replace=False)

        def reached(key: Any, sources: np.ndarray, graph: nre.Graph = graph) -> np.ndarray:
            rate = nre.spreading_rate(graph)
            return np.isfinite(sampling.infection_times(key, graph, sources, infection_rate=rate))

        keys = jax.random.split(KEYS[1], (2, 200))
        sizes = [np.mean([reached(key, sources).sum(axis=1) for key in part], 0) for part in keys]
        everyone = np.resize(np.arange(n), 10 * n)
        risks = [reached(key, everyone).mean(axis=0) for key in jax.random.split(KEYS[2])]
        for title, ranking, fresh, nodes in [
            ("outbreak size", nre.influence, sizes, sources),
            ("chance of infection", nre.vulnerability, risks, np.arange(n)),
        ]:
            guesses = [np.asarray(x)[nodes] for x in (ranking(KEY, graph), *baselines)] + [fresh[1]]
            row(name, title, *(f"{stats.kendalltau(x, fresh[0])[0]:.2f}" for x in guesses))
    print(
        "\nSizes are means of 200 outbreaks from each of 200 random nodes, and chances come from "
        "10 outbreaks from every node. The last column shows how noisy those are."
    )


def eon() -> None:
    """Sizes and times of 2,000 SIR outbreaks on `email_eu_core`, beside those of EoN."""
    graph = nre.datasets.load("email_eu_core").graph
    settings = {"count": 2000, "sources": 1000, "rate": 0.05}
    theirs = contend(Contender("EoN", "peers", "outbreaks", settings, 1), graph).results[0]
    sources, rates = np.arange(2000) % 1000, {"infection_rate": 0.05, "recovery_rate": 1.0}
    samplers = {
        "EoN": theirs,
        "`infection_times`": np.sort(sampling.infection_times(KEY, graph, sources, **rates)),
        "`cascades`": sampling.cascades(KEYS[1], graph, sources, max_size=1005, **rates).times,
    }
    measures = {
        "Size": lambda times: np.isfinite(times).sum(axis=1),
        "Size if over 100": lambda times: np.isfinite(times[times[:, 100] < np.inf]).sum(axis=1),
        "Time of the 100th infection": lambda times: times[times[:, 99] < np.inf, 99],
        "Time of the last": lambda times: np.where(times < np.inf, times, 0).max(axis=1),
    }
    header("Sampler", *measures)
    for name, times in samplers.items():
        cells = []
        for measure in measures.values():
            ours = measure(np.asarray(times))
            test = f" (p = {stats.ks_2samp(ours, measure(theirs)).pvalue:.2f})" * (name != "EoN")
            cells.append(f"{ours.mean():.4g} ± {stats.sem(ours):.2g}{test}")
        row(name, *cells)
    print("\nMeans with standard errors, at rates 0.05 and 1. p is Kolmogorov and Smirnov's test.")
