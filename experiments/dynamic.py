"""The methods for changing graphs: what they predict, and how far their updates drift."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

import jaxnre as nre
from experiments.report import KEY, KEYS, beside, header, micro_f1, row, source, spread
from jaxnre import evaluate
from jaxnre.evaluate.forecasts import separation


def undirected(name: str) -> nre.Events:
    """A set's events, without direction or weights."""
    return dataclasses.replace(nre.datasets.load_events(name).events, directed=False, weights=None)


def edge_bank() -> None:
    """EdgeBank's AP on the last 15% of uci_messages, in batches of 200, over 3 seeds."""
    events = nre.datasets.load_events("uci_messages").events
    header("Negatives", "Memory", "AP")
    for negatives, memory, published in [
        ("random", "everything", 76.20),
        ("historical", "window", 65.50),
        ("inductive", "interval", 57.43),
    ]:
        method = partial(evaluate.edge_bank, memory=memory)
        runs = [evaluate.future_links(key, method, events, negatives=negatives).ap for key in KEYS]
        row(negatives, memory, *beside(np.mean(runs), [published]))
    source("DyGLib (Yu et al., 2023), as reprinted in the DyG-Mamba paper.")


def _by_graph(method: Any, **settings: Any) -> Callable[..., Any]:
    """An incremental method's static version."""
    return lambda key, graph: method.init(key, graph, **settings)


def forecasts() -> None:
    """AP on the last 4 of 30 snapshots of equal counts, against random and historical pairs."""
    names = "uci_messages", "fb_forum", "bitcoin_alpha"
    streams = [undirected(name).snapshots(num_snapshots=30) for name in names]
    methods = {
        "EdgeBank": evaluate.edge_bank,
        "`deepwalk`, refitted": nre.deepwalk,
        **{f"`{x.__name__}`": x for x in (nre.dhpe, nre.timers, nre.dyhne)},
        "`dane`": nre.dane,
        **{f"`{x.__name__}`": x for x in (nre.dne, nre.dynnode2vec, nre.ctdne, nre.htne)},
        "`dne`, refitted": _by_graph(nre.dne),
        "`htne`, attention": partial(nre.htne, attention=True),
        "`dynamic_triad`": nre.dynamic_triad,
        "`dynamic_triad`, last snapshot only": partial(nre.dynamic_triad, history=1),
        "`dyngem`": nre.dyngem,
        "`dyngem`, refitted": _by_graph(nre.dyngem),
        **{
            f"`dyngraph2vec`, {x}": partial(nre.dyngraph2vec, variant=x)
            for x in ("ae", "rnn", "aernn")
        },
        "`netwalk`": nre.netwalk,
    }
    header("Method", *names)
    for title, method in methods.items():
        cells = []
        for steps in streams:
            if method is nre.dane:  # a node's features are its row in the first half of the stream
                events = steps.events.with_features(steps[14].to_scipy())
                steps = events.snapshots(num_snapshots=30)
            cells.append(" / ".join(f"{100 * x:.1f}" for x in _both_negatives(method, steps)))
        row(title, *cells)
        jax.clear_caches()


def _both_negatives(method: Any, steps: nre.Snapshots) -> list[float]:
    """The fits are made once, and replayed."""
    if method is not evaluate.edge_bank:
        fits = list(nre.track(KEY, method, steps[:-1], start=len(steps) - 5, refit=False))

        def method(past: nre.Events, pairs: np.ndarray) -> np.ndarray:
            step = steps.ends.tolist().index(past.num_events) - (len(steps) - 5)
            assert step >= 0
            return evaluate.link_scores(fits[step], pairs, directed=steps.directed)

    return [
        float(evaluate.future_links(KEY, method, steps, negatives=x).ap)
        for x in ("random", "historical")
    ]


def _values(state: nre.Embedding) -> np.ndarray:
    kept = [x[: state.dim] for name, x in state.parameters.items() if name.endswith("values")]
    return np.hstack(kept).astype(np.float64)


def drift() -> None:
    """The worst gaps to recomputing, at every fifth of 50 updates, at width 32."""
    header("Stream", "Method", "Gap", "Nodes left at zero", "With `first_order`")
    streams = {
        name: undirected(name).snapshots(first_share=0.5, num_snapshots=51, memory=memory)
        for name, memory in {"uci_messages": None, "bitcoin_otc": None, "fb_forum": 30}.items()
    }
    for name, steps in streams.items():
        for method in nre.dhpe, nre.timers, nre.dyhne:
            own, papers = (_gaps(method, steps, updater) for updater in ("subspace", "first_order"))
            row(name, f"`{method.__name__}`", *own, " and ".join(papers))


def _gaps(method: Any, steps: nre.Snapshots, updater: str) -> tuple[str, str]:
    """A share of the fit's squared norm or, for DyHNE, a mean gap between eigenvalues."""
    gaps, zeros = [], []
    for step, state in enumerate(nre.track(KEY, partial(method, dim=32, updater=updater), steps)):
        if step and step % 5 == 0:
            exact = method.init(KEY, steps[step], dim=32)
            mine, true = _values(state), _values(exact)
            if state.context is None:
                gaps.append(np.mean(np.abs(true - mine)))
            else:
                sizes = [
                    np.sum((x.vectors.T @ x.vectors) * (x.context.T @ x.context))
                    for x in (state, exact)
                ]
                gaps.append(abs(1 - sizes[0] / sizes[1]))
            lengths = [np.linalg.norm(x.vectors, axis=1) for x in (state, exact)]
            zeros.append(np.sum((lengths[0] < 1e-5) & (lengths[1] > 1e-3)))
    return f"{max(gaps):.3f}", str(max(zeros))


def changing_blogs(num_steps: int) -> tuple[nre.Snapshots, np.ndarray]:
    """At each step, random edges are added and random features moved, 0.1% of each."""
    (graph, labels), rng = nre.datasets.load("blogcatalog_attr"), np.random.default_rng(0)
    edges, features = np.column_stack(graph.to_edges()[:2]), graph.features.to_scipy().tocoo()
    graphs, n = [graph], graph.num_nodes
    for _ in range(num_steps):
        edges = np.vstack([edges, rng.integers(n, size=(graph.num_edges // 1000, 2))])
        moved = rng.integers(features.nnz, size=features.nnz // 1000)
        features.col[moved] = rng.integers(features.shape[1], size=len(moved))
        graphs.append(nre.from_edges(*edges.T, ids=graph.ids, features=features))
    return nre.from_snapshots(graphs), labels


def dane() -> None:
    """Accuracy on blogcatalog_attr with 90% of the labels, at width 100, as it changes."""
    steps, labels = changing_blogs(50)
    score = partial(micro_f1, labels=labels, train_ratio=0.9, num_splits=3)
    header("Step", "`dane`", "`first_order`", "Recomputed", "`deepwalk`, refitted", "Gap")
    tracks = (
        nre.track(KEY, partial(nre.dane, dim=100, updater=x), steps)
        for x in ("subspace", "first_order")
    )
    for step, states in enumerate(zip(*tracks, strict=True)):
        if step in (10, 30, 50):
            fits = *states, nre.dane.init(KEY, steps[step], dim=100), nre.deepwalk(KEY, steps[step])
            gap = np.mean(np.abs(_values(fits[0]) - _values(fits[2])))
            row(step, *(f"{score(x):.1f}" for x in fits), f"{gap:.4f}")
    print("\nLi et al. (2017), Table 4: 89.09 online, 89.34 recomputed, 68.05 for DeepWalk.")


def refitting() -> None:
    """Micro-F1 with 80% of the labels after the last snapshot, updated and fitted anew."""
    header("Data", "Snapshots", "Method", "Updated", "Refitted")
    events, labels = nre.datasets.load_events("dblp_temporal")
    graph, classes = nre.datasets.load("cora")
    u, v, _ = graph.to_edges()
    shuffled = nre.from_events(u, v, np.random.default_rng(0).random(len(u)), ids=graph.ids)
    papers, areas = nre.datasets.load_events("aminer_hin")
    paths = ["author-paper-author", "author-paper-venue-paper-author"]
    cuts = {"first_share": 0.5, "num_snapshots": 21}
    for name, steps, truth, methods in [
        ("dblp_temporal", events.snapshots(span=0.0384), labels, [nre.dne, nre.dynnode2vec]),
        (
            "cora, in random order",
            shuffled.snapshots(**cuts),
            classes,
            [nre.dne, nre.dynnode2vec, nre.dyngem],
        ),
        ("aminer_hin", papers.snapshots(span=1), areas, [nre.dyhne, nre.dynnode2vec]),
    ]:
        for method in methods:
            given = {"meta_paths": paths} if method is nre.dyhne else {}
            fits = method(KEY, steps, **given), method.init(KEY, steps[-1], **given)
            scores = (micro_f1(x, truth, train_ratio=0.8, num_splits=3) for x in fits)
            row(name, len(steps), f"`{method.__name__}`", *(f"{x:.1f}" for x in scores))


def ctdne() -> None:
    """AUC under CTDNE's protocol, over 10 splits."""
    header("Data", "`ctdne`", "`min_length=10`", "`deepwalk`")
    for name, published in {
        "ia_contact": (91.3, 91.3, 84.5),
        "ia_radoslaw": (81.1, 81.1, 73.4),
        "fb_forum": (82.6, 82.6, 67.0),
        "bitcoin_alpha": (89.1, 89.1, 84.0),
    }.items():
        methods = nre.ctdne, partial(nre.ctdne, min_length=10), nre.deepwalk
        scores = [evaluate.ctdne_links(KEY, method, undirected(name)).auc for method in methods]
        row(name, *beside(scores, published))
    source("Nguyen et al. (2018).")


def htne() -> None:
    """Micro-F1 on dblp_temporal, with 80% of the labels of a half that chose no default."""
    events, labels = nre.datasets.load_events("dblp_temporal")
    labels = np.where(np.random.default_rng(1).random(len(labels)) < 0.5, labels, -1)
    fits = {
        "`htne`": (nre.htne(KEY, events), 67.77),
        "`htne`, attention": (nre.htne(KEY, events, attention=True), 68.79),
        "`ctdne`": (nre.ctdne(KEY, events), None),
        "`deepwalk`": (nre.deepwalk(KEY, events.to_graph()), 67.09),
    }
    header("Method", "Micro-F1")
    for title, (fit, published) in fits.items():
        row(title, *beside(micro_f1(fit, labels, train_ratio=0.8) / 100, [published]))
    source("Zuo et al. (2018), on a version with 28,085 nodes.")


def anomaly_auc(mixed: Any, steps: nre.Snapshots, scorers: Any) -> float:
    """The mean over the snapshots from the second on, each with a function of its new pairs."""
    runs = []
    for first, end, scorer in zip(steps.ends, steps.ends[1:], scorers, strict=False):
        scores, false = (
            np.asarray(scorer(mixed.events[first:end].pairs)),
            mixed.anomalous[first:end],
        )
        if false.any():
            runs.append(separation(scores[false], scores[~false])["auc"])
    return float(np.mean(runs))


def spectral_clusters(events: nre.Events) -> Any:
    """42 clusters of the whole graph."""
    points = nre.laplacian_eigenmaps(KEY, events.to_graph(), dim=42).vectors
    return evaluate.kmeans(KEY, nre.linalg.normalize(points), 42, num_starts=2)


def netwalk() -> None:
    """AUC for false edges across 42 spectral clusters, in snapshots of 1,000 edges, 3 seeds."""
    header("Data", "False edges", "`netwalk`", "Published", "Low degrees")
    for name, published in {
        "bitcoin_otc": (77.85, 76.94, 75.34),
        "bitcoin_alpha": ("",) * 3,
        "uci_messages": ("",) * 3,
    }.items():
        events = undirected(name)
        clusters = spectral_clusters(events)
        for ratio, theirs in zip((0.01, 0.05, 0.1), published, strict=True):
            runs: tuple[list[float], ...] = [], []
            for key in KEYS:
                mixed = evaluate.inject_anomalies(key, events, clusters, ratio=ratio)
                share = mixed.start / mixed.events.num_events
                steps = mixed.events.snapshots(first_share=share, count=1000)
                states = nre.track(key, nre.netwalk, steps, start=1)
                runs[0].append(
                    anomaly_auc(mixed, steps, (partial(nre.edge_anomalies, x) for x in states))
                )
                degrees = (np.asarray(graph.degrees) for graph in list(steps)[1:])
                runs[1].append(
                    anomaly_auc(mixed, steps, (lambda x, d=d: -d[x].prod(1) for d in degrees))
                )
            row(name, f"{ratio:.0%}", spread(runs[0]), theirs, spread(runs[1]))
    print("\nPublished: a transcription of Liu et al. (2021), Table 3.")


def all_pairs() -> None:
    """MAP / MRR under EvolveGCN's protocol, on disjoint snapshots."""
    sets = {"uci_messages": (190_080, 17), "bitcoin_alpha": (1_200_000, 28)}
    methods = {
        "`dyngem`": (nre.dyngem, ".021 / .106", ".053 / .129"),
        "`dyngem`, refitted": (_by_graph(nre.dyngem), "", ""),
        "`dyngraph2vec`, ae": (
            partial(nre.dyngraph2vec, variant="ae"),
            ".004 / .054",
            ".051 / .148",
        ),
        "`dyngraph2vec`, rnn": (partial(nre.dyngraph2vec, variant="rnn"), "", ""),
        "`dyngraph2vec`, aernn": (
            partial(nre.dyngraph2vec, variant="aernn"),
            ".021 / .071",
            ".110 / .195",
        ),
    }
    header("Method", *sets)
    for title, (method, *published) in methods.items():
        cells = []
        for (name, (span, tested)), theirs in zip(sets.items(), published, strict=True):
            steps = undirected(name).snapshots(span=span, memory=1)
            found = evaluate.evolvegcn_links(KEY, method, steps, start=len(steps) - tested)
            own = f"{float(found.map):.3f} / {float(found.mrr):.3f}".replace("0.", ".")
            cells.append(own + f" ({theirs})" * bool(theirs))
        row(title, *cells)
    source("Pareja et al. (2020), Table 2.")


def triads() -> None:
    """AUC under DySAT's protocol, over the last 4 of 13 disjoint snapshots of equal counts."""
    names = "enron", "uci_messages"
    header("Method", *names)
    for title, method in {
        "`dynamic_triad`": nre.dynamic_triad,
        "`closure=0`": partial(nre.dynamic_triad, closure=0),
        "`history=1`": partial(nre.dynamic_triad, history=1),
        "`deepwalk` on the last snapshot": nre.deepwalk,
    }.items():
        streams = (undirected(name).snapshots(num_snapshots=13, memory=1) for name in names)
        row(
            title,
            *(
                f"{100 * float(evaluate.dysat_links(KEY, method, x, start=9).auc):.1f}"
                for x in streams
            ),
        )
