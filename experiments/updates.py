"""The speed of updates, temporal walks and node memory. Run nothing else meanwhile."""

import os
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jaxnre as nre
from experiments.report import KEY, header, row
from experiments.throughput import timed
from jaxnre.base.bits import Stream
from jaxnre.sampling.temporal import PackedWalks, mean_length

_NODES, _STEPS = 100_000, 20
_ROUNDS, _ROUND_TOKENS = 30, 2**19


def stream(kind: str) -> nre.Events:
    """A million edges in random order, among nodes with 200 features."""
    rng, (graph, blocks) = np.random.default_rng(0), nre.block_model(KEY, _NODES, mean_degree=20)
    u, v, _ = graph.to_edges()
    if kind == "power law":
        chances = (np.arange(_NODES) + 10.0) ** -0.65
        u, v = rng.choice(_NODES, (2, len(u)), p=chances / chances.sum())
    events = nre.from_events(u, v, rng.permutation(len(u)), ids=range(_NODES))
    features = rng.normal(size=(blocks.max() + 1, 200))[blocks] + rng.normal(size=(_NODES, 200))
    return events.with_features(features)


def _clocked(function: Any, *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return jax.block_until_ready(function(*arguments)), time.perf_counter() - start


def updates() -> None:
    """Seconds at width 128, over 20 changes to 0.1% of a million edges on 100,000 nodes."""
    header("Graph", "Method", "`init`", "Mean `update`", "Longest", "Ratio")
    for kind in "blocks", "power law":
        steps = stream(kind).snapshots(first_share=1 - _STEPS / 1000, num_snapshots=_STEPS + 1)
        for method in nre.dhpe, nre.timers, nre.dane, nre.dyhne, nre.dne, nre.dynnode2vec:
            first = method.init(KEY, steps[0])
            for _ in range(2):  # the first pass compiles
                state, seconds = first, []
                for step in range(1, len(steps)):
                    change = jax.block_until_ready(steps.change(step))
                    state, took = _clocked(method.update, KEY, state, change)
                    seconds.append(took)
            anew, mean = _clocked(method.init, KEY, steps[-1])[1], np.mean(seconds)
            cells = f"{anew:.1f}", f"{mean:.2f}", f"{max(seconds):.2f}", f"{anew / mean:.0f}"
            row(kind, f"`{method.__name__}`", *cells)
            jax.clear_caches()


def temporal_walks() -> None:
    """Million steps a second in walks of up to 80 nodes, warm."""
    header(
        "Data", "Nodes per walk", "In training: temporal", "static", "`temporal_walks`", "`walks`"
    )
    names, size = ("fb_forum", "ia_contact", "dblp_temporal"), 200_000
    sets = {name: nre.datasets.load_events(name).events for name in names}
    for name, events in (sets | {"blocks": stream("blocks")}).items():
        graph, starts = events.to_graph(), np.arange(size) % events.num_nodes
        walks = nre.sampling.temporal_sampler(events, num_walks=size)
        samplers = PackedWalks(walks, size), nre.sampling.walk_sampler(graph)
        rates = [int(_rounds(x)) / timed(partial(_rounds, x))[1] for x in samplers]
        for run in (
            partial(nre.sampling.temporal_walks, KEY, events, size),
            partial(nre.sampling.walks, KEY, graph, starts),
        ):
            rates.append(int(np.sum(np.asarray(run())[:, 1:] >= 0)) / timed(run)[1])
        length = float(mean_length(KEY, walks))
        row(name, f"{length:.1f}", *(f"{rate / 1e6:.0f}" for rate in rates))


@jax.jit
def _rounds(sampler: Any) -> jax.Array:
    """The steps in some rounds of the size that training asks for."""

    def steps(turn: jax.Array) -> jax.Array:
        size = _ROUND_TOKENS // sampler.length
        walks = sampler.sample(Stream.of(KEY), turn, turn * size + jnp.arange(size))
        return jnp.sum(walks[:, 1:] >= 0)

    return jax.lax.map(steps, jnp.arange(_ROUNDS)).sum()


def events_per_second() -> None:
    """Thousands of events a second in training, at width 128 in batches of 200, warm."""
    rng, count = np.random.default_rng(0), 60_000
    streams = {"uci_messages": nre.datasets.load_events("uci_messages").events}
    for n in 2000, 200_000:
        ends = rng.integers(n, size=(2, count))
        streams[f"{n:,} random nodes"] = nre.from_events(
            *ends, np.arange(count), ids=range(n), directed=True
        )
    header("Events", "`jodie`", "`TGNMemory`", "Ratio")
    for name, events in streams.items():
        ours = 5 * events.num_events / timed(partial(nre.jodie, KEY, events, num_epochs=5))[1]
        with tempfile.NamedTemporaryFile(suffix=".npy") as file:
            np.save(file.name, np.vstack([events.pairs.T, events.times - events.times[0]]))
            command = [
                os.environ["GEOMETRIC_PYTHON"],
                Path(__file__).with_name("tgn.py"),
                file.name,
            ]
            theirs = float(subprocess.check_output(command))
        row(name, f"{ours / 1000:.0f}", f"{theirs / 1000:.1f}", f"{ours / theirs:.1f}")
