"""The speed of the methods for texts and types. Run nothing else meanwhile."""

import functools
import time
import warnings
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

import jaxnre as nre
from experiments.report import KEY, header, row


def timed(run: Callable[[], Any]) -> tuple[float, float]:
    """Cold, and the median of three warm calls."""
    jax.clear_caches()
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        jax.block_until_ready(run())
        seconds.append(time.perf_counter() - start)
    return seconds[0], float(np.median(seconds[1:]))


def samples() -> None:
    """Pairs a second at width 128, with 200 for each node, beside second-order LINE."""
    line = functools.partial(nre.line, proximity="second")
    header("Data", "Method", "Cold s", "Warm s", "Million pairs a second", "Share of LINE's")
    for name, methods in {
        "aminer_hin": (nre.pte, nre.hine, nre.rhine, nre.eoe),
        "acm_hin": (nre.pte, nre.hine, nre.rhine, nre.eoe),
        "m10": (nre.tridnr, nre.pte, nre.cene),
    }.items():
        graph, reference = nre.datasets.load(name).graph, None
        for method in line, *methods:
            with warnings.catch_warnings(action="ignore", category=nre.EdgesDropped):
                cold, warm = timed(
                    functools.partial(method, KEY, graph, dim=128, samples_per_node=200)
                )
            rate = (1 + (method is nre.cene)) * 200 * graph.num_nodes / warm / 1e6
            reference, title = reference or rate, getattr(method, "__name__", "line")
            row(
                name,
                f"`{title}`",
                f"{cold:.1f}",
                f"{warm:.2f}",
                f"{rate:.1f}",
                f"{rate / reference:.2f}",
            )


def perplexity(counts: Any, shares: Any, topics: Any) -> float:
    """Of some words, given each document's topic shares and each topic's word weights."""
    (documents, words), topics = counts.nonzero(), topics / topics.sum(axis=0)
    chances = np.einsum("ij,ij->i", np.asarray(shares)[documents], np.asarray(topics)[words])
    return float(np.exp(-np.average(np.log(chances), weights=counts.data)))


def topic_passes() -> None:
    """Seconds per pass over 20 passes, and the perplexity of a held-out fifth of the words."""
    from sklearn.decomposition import LatentDirichletAllocation

    header("Data", "Topics", "Tool", "Cold", "Warm", "Perplexity", "Ratio cold", "Ratio warm")
    for name, size in ("cora_text", 20), ("cora_text", 128), ("m10", 20), ("m10", 300):
        whole = nre.datasets.load(name).graph.texts
        rng, words = (
            np.random.default_rng(0),
            np.split(np.asarray(whole.words), whole.offsets[1:-1]),
        )
        parts = [(x, rng.random(len(x)) < 0.8) for x in words if len(x)]
        graph, held = (
            nre.from_texts([" ".join(map(str, x[kept == side])) for x, kept in parts])
            for side in (True, False)
        )
        counts, held = (
            graph.texts.counts.to_scipy(),
            held.texts.in_vocabulary(graph.texts.vocabulary).counts.to_scipy(),
        )
        fit = functools.partial(nre.rtm, KEY, graph, dim=size, num_rounds=20)
        cold, warm = (x / 20 for x in timed(fit))
        shares = (found := fit()).vectors * counts.sum(axis=1)[:, None] + 0.5
        score = perplexity(
            held, shares / shares.sum(axis=1, keepdims=True), found.parameters["topics"]
        )
        row(name, size, "`rtm`", f"{cold:.3f}", f"{warm:.3f}", f"{score:.0f}", "", "")
        for jobs in 1, 2:
            peer = LatentDirichletAllocation(
                size,
                doc_topic_prior=0.5,
                topic_word_prior=0.1,
                max_iter=20,
                n_jobs=jobs,
                random_state=0,
            )
            start = time.perf_counter()
            peer.fit(counts)
            each = (time.perf_counter() - start) / 21  # it ends with one more E-step
            score = perplexity(held, peer.transform(counts), peer.components_.T)
            row(
                name,
                size,
                f"scikit-learn, `n_jobs={jobs}`",
                f"{each:.3f}",
                "",
                f"{score:.0f}",
                f"{each / cold:.1f}",
                f"{each / warm:.1f}",
            )
