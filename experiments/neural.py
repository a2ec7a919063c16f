"""Neural models of snapshots, of signals and of event streams."""

import time
from functools import partial
from typing import Any

import jax
import numpy as np

import jaxnre as nre
from experiments.dynamic import anomaly_auc, spectral_clusters, undirected
from experiments.report import KEY, header, row, source
from jaxnre import evaluate
from jaxnre.evaluate.forecasts import mean_ranks


def popularity(past: nre.Events, pairs: np.ndarray) -> np.ndarray:
    """How often each target has been one."""
    return np.bincount(past.targets, minlength=past.num_nodes)[pairs[:, 1]]


def recency(past: nre.Events, pairs: np.ndarray) -> np.ndarray:
    """How late each target's last event was."""
    latest = np.zeros(past.num_nodes)
    np.maximum.at(latest, past.pairs, past.ranks[:, None] + 1)
    return latest[pairs[:, 1]]


BASELINES = {"EdgeBank": evaluate.edge_bank, "Popularity": popularity, "Recency": recency}


def _table(streams: dict[str, Any], methods: dict[str, Any], **protocol: Any) -> None:
    """AP against random targets, and the longest time for fitting and testing."""
    header("Method", *streams, "Seconds")
    for title, method in (BASELINES | methods).items():
        cells, longest = [], 0.0
        for stream in streams.values():
            start = time.perf_counter()
            cells.append(100 * float(evaluate.future_links(KEY, method, stream, **protocol).ap))
            longest = max(longest, time.perf_counter() - start)
        row(title, *(f"{x:.1f}" for x in cells), f"{longest:.0f}" * (title in methods))
        jax.clear_caches()


def event_models() -> None:
    """AP on the last 15% of the events, in batches of 200, against random targets."""
    methods = {
        "`jodie`": nre.jodie,
        "`jodie`, its paper's objective": partial(nre.jodie, objective="next_item"),
        "`dyrep`": nre.dyrep,
        "`dyrep`, its paper's objective": partial(nre.dyrep, objective="point_process"),
        "`dgnn`": nre.dgnn,
        "`know_evolve`": nre.know_evolve,
        "`thige`": nre.thige,
    }
    _table(
        {x: nre.datasets.load_events(x).events for x in ("uci_messages", "enron", "fb_forum")},
        methods,
    )
    print("\nDyGLib's JODIE and DyRep have 89.4 and 65.1 on uci_messages.")


def snapshot_models() -> None:
    """AP on the last 3 of 20 disjoint snapshots of equal counts, against random targets."""
    names = "uci_messages", "enron", "bitcoin_alpha", "bitcoin_otc"
    methods = {
        "`dysat`": nre.dysat,
        "`evolvegcn`, O": nre.evolvegcn,
        "`evolvegcn`, H": partial(nre.evolvegcn, variant="h", lookback=3),
        "`burstgraph`": nre.burstgraph,
    }
    _table(
        {x: undirected(x).snapshots(num_snapshots=20, memory=1) for x in names},
        methods,
        test_ratio=0.16,
    )


def shopping() -> None:
    """AP on the last day of ecomm, against random items."""
    days = nre.datasets.load_events("ecomm").events.snapshots(span="1d", memory=1)
    methods = {f"`{x.__name__}`": partial(x, history=4) for x in (nre.dyhan, nre.dyhatr)}
    _table(
        {"ecomm": days},
        methods | {"`burstgraph`": nre.burstgraph, "`thige`": nre.thige},
        test_ratio=0.01,
    )


def evolvegcn() -> None:
    """MAP and MRR on the last 17 snapshots of uci_messages, under EvolveGCN's protocol."""
    steps = undirected("uci_messages").snapshots(span=190_080, memory=1)
    header("Method", "MAP", "MRR")
    for variant, published in ("o", (0.027, 0.138)), ("h", (0.013, 0.090)):
        found = evaluate.evolvegcn_links(
            KEY, partial(nre.evolvegcn, variant=variant), steps, start=len(steps) - 17
        )
        cells = (
            f"{float(x):.3f} ({y:.3f})"
            for x, y in zip((found.map, found.mrr), published, strict=True)
        )
        row(f"`evolvegcn`, {variant.upper()}", *cells)
    source("Pareja et al. (2020), Table 2.")


def addgraph() -> None:
    """AUC for false edges, as in `netwalk`, over 3 seeds."""
    header("Data", "1%", "5%", "10%")
    for name in "bitcoin_otc", "bitcoin_alpha", "uci_messages":
        events, cells = undirected(name), []
        clusters = spectral_clusters(events)
        for ratio in 0.01, 0.05, 0.1:
            runs = []
            for key in jax.random.split(KEY, 3):
                mixed = evaluate.inject_anomalies(key, events, clusters, ratio=ratio)
                steps = mixed.events.snapshots(count=1000, memory=1)
                fitted = nre.addgraph(key, steps[: int(np.searchsorted(steps.ends, mixed.start))])
                fits = (nre.infer(steps[:end], fitted) for end in range(2, len(steps) + 1))
                runs.append(
                    anomaly_auc(mixed, steps, (partial(nre.edge_anomalies, x) for x in fits))
                )
            cells.append(f"{100 * np.mean(runs):.1f}")
        row(name, *cells)
    print("\nThe GeneralDyG paper has 86.0, 85.0 and 84.8 on bitcoin_otc.")


def traffic() -> None:
    """MAE / RMSE in miles an hour on the last fifth of los_loop."""
    graph = nre.datasets.load_signals("los_loop")
    speeds, day = np.asarray(graph.features), 288
    end = int(0.8 * speeds.shape[1])
    firsts = range(end, speeds.shape[1] - 8)
    usual = np.stack([speeds[:, k:end:day].mean(axis=1) for k in range(day)], axis=1)
    forecasts = {
        "Last value": [speeds[:, t - 1 : t] for t in firsts],
        "Mean at that time of day": [usual[:, np.arange(t, t + 9) % day] for t in firsts],
    }
    for variant in "chebyshev", "first_order":
        fitted = nre.stgcn(KEY, graph.with_features(speeds[:, :end]), variant=variant)
        windows = (graph.with_features(speeds[:, t - 12 : t]) for t in firsts)
        forecasts[f"`stgcn`, {variant}"] = [nre.next_signals(x, fitted, 9) for x in windows]
    header("Method", "15 min", "30 min", "45 min")
    for title, guesses in forecasts.items():
        errors = (np.array([speeds[:, t : t + 9] for t in firsts]) - np.array(guesses)).T[2::3]
        row(title, *(f"{np.abs(x).mean():.2f} / {np.sqrt(np.mean(x**2)):.2f}" for x in errors))


def facts() -> None:
    """MRR of each object among all entities, day by day over the last 31 of icews14. Unfiltered."""
    events = nre.datasets.load_events("icews14").events
    fitted, ranks = (
        nre.know_evolve(KEY, events.before(335)),
        {"`know_evolve`": [], "Popularity": []},
    )
    for day in range(335, 366):
        today, kept = events.since(day).before(day + 1), fitted.parameters
        states = np.asarray(fitted.vectors)
        asking = np.einsum(
            "bi,bij->bj", states[today.sources], np.asarray(kept["links/kinds"])[today.kinds]
        )
        counts = np.bincount(events.before(day).targets, minlength=events.num_nodes)
        for own, scores in zip(
            ranks.values(), (asking @ states.T, np.tile(counts, (len(asking), 1))), strict=True
        ):
            true = scores[np.arange(len(scores)), today.targets]
            own.extend(mean_ranks(true, scores) - 0.5)  # it ties with itself
        fitted = nre.infer(today, fitted)
    header("Method", "MRR")
    for title, own in ranks.items():
        row(title, f"{100 * np.mean(1 / np.array(own)):.1f}")
