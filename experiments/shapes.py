"""Graphs of kinds that nothing was tuned on, and every other kind of input made from one."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np

import jaxnre as nre

NUM_CLASSES = 5
_WORDS, _LENGTH = 2000, 30


def _grid(rng: np.random.Generator, n: int) -> Any:
    """Like roads: a lattice without a tenth of its edges."""
    side, nodes = math.isqrt(n), np.arange(n)
    across = nodes[(nodes % side < side - 1) & (nodes < n - 1)]
    pairs = np.hstack([[across, across + 1], [nodes[:-side], nodes[side:]]])
    return nre.from_edges(*pairs[:, rng.random(pairs.shape[1]) < 0.9], num_nodes=n)


def _dense(rng: np.random.Generator, n: int) -> Any:
    """Every pair, with weights that fall with distance on a line. About 20 n edges."""
    size = math.isqrt(40 * n)
    u, v = np.triu_indices(size, 1)
    return nre.from_edges(u, v, np.exp(8 * (u - v) / size + rng.normal(size=len(u))))


def _sinks(rng: np.random.Generator, n: int) -> Any:
    """Like citations: arcs to earlier nodes, and none from a third of the nodes."""
    u = np.repeat(np.flatnonzero(np.arange(n) % 3), 8)
    v = (u * rng.random(len(u)) ** 0.3).astype(int)
    return nre.from_edges(u, v, num_nodes=n, directed=True)


def _bipartite(rng: np.random.Generator, n: int) -> Any:
    """Users, and a quarter as many items, of which a few are popular."""
    users = np.repeat(np.flatnonzero(np.arange(n) % 5), 6)
    items = 5 * (n // 5 * rng.random(len(users)) ** 3).astype(int)
    return nre.from_edges(users, items, num_nodes=n)


def _pieces(rng: np.random.Generator, n: int) -> Any:
    """Components of about 10 nodes, some of them alike."""
    starts = np.unique(np.append(0, rng.integers(n, size=n // 10)))
    u = np.repeat(np.arange(n), 2)
    first = starts[np.searchsorted(starts, u, side="right") - 1]
    v = first + ((u - first) * rng.random(len(u))).astype(int)
    return nre.from_edges(u[u != v], v[u != v], num_nodes=n)


SHAPES = {x.__name__[1:]: x for x in (_grid, _dense, _sinks, _bipartite, _pieces)}


@dataclasses.dataclass
class Inputs:
    """One graph with whatever a job can ask for. Classes are runs of node numbers."""

    shape: str
    size: int

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng(0)
        self.graph = SHAPES[self.shape](self.rng, self.size)
        self.nodes = np.arange(self.graph.num_nodes)
        self.labels = self.nodes * NUM_CLASSES // len(self.nodes)
        self.types = np.where(self.nodes % 5, "user", "item")
        self.pairs = self.rng.permutation(np.column_stack(self.graph.to_edges()[:2]))

    @functools.cached_property
    def features(self) -> np.ndarray:
        """Noisy signs of the class."""
        noise = self.rng.random((len(self.nodes), 64), np.float32)
        return noise + (np.arange(64) % NUM_CLASSES == self.labels[:, None])

    @functools.cached_property
    def texts(self) -> list[str]:
        """Words whose frequencies differ by class."""
        words = (_WORDS * self.rng.random((len(self.nodes), _LENGTH)) ** 3).astype(int)
        words = (words + self.labels[:, None] * _WORDS // NUM_CLASSES) % _WORDS
        return [" ".join(f"w{x}" for x in line) + "." for line in words]

    @functools.cached_property
    def embedding(self) -> nre.Embedding:
        """Two scales of noisy vectors."""
        vectors = np.hstack([self.features, self.rng.normal(size=self.features.shape)])
        return nre.Embedding(vectors.astype(np.float32), self.graph.ids)

    @functools.cached_property
    def events(self) -> nre.Events:
        """Each edge once, in a random order, of one of three kinds."""
        times = np.arange(len(self.pairs))
        return nre.from_events(
            *self.pairs.T, times, kinds=times % 3, ids=self.graph.ids, directed=self.graph.directed
        )

    @functools.cached_property
    def cascades(self) -> nre.CascadeLog:
        """A node and its first neighbours, for a fifth of the nodes."""
        rows = np.split(np.asarray(self.graph.targets), np.asarray(self.graph.offsets[1:]))
        lists = [[k, *rows[k][:20].tolist()] for k in range(1, len(self.nodes), 5)]
        return nre.from_cascades(lists)

    def arguments(self, entry: nre.methods.Entry) -> dict[str, Any]:
        """The data of a method, by name."""
        name, graph = entry.function.__name__, self.graph
        if entry.takes in ("events", "snapshots"):
            events = self.events.with_features(self.features) if entry.needs else self.events
            if entry.takes == "events":
                return {"events": events}
            memory = 1 if entry.family == "sequences" else None
            return {"snapshots": events.snapshots(num_snapshots=8, memory=memory)}
        if entry.takes == "cascades":
            log = self.cascades
            return {"cascades": log if name == "cdk" else nre.observe_cascades(log, graph, 3)}
        if entry.takes == "graphs":
            return {
                "multislice": {"slices": [graph] * 3},
                "fmge": {"graphs": [nre.ring(3 + k % 20) for k in range(self.size // 10)]},
                "moana": {"first": graph, "second": graph},
            }[name]
        if "features" in entry.needs:
            graph = graph.with_features(self.features)
        if "texts" in entry.needs:
            graph = graph.with_texts(self.texts)
        if "edge_labels" in entry.needs:
            labelled = [(u, v, f"l{(u + v) % 7}") for u, v in self.pairs.tolist()]
            graph = nre.from_labelled_edges(labelled, directed=graph.directed)
        found = {"graph": graph.with_types(self.types) if entry.family == "typed" else graph}
        if "labels" in entry.needs:
            found["labels"] = np.where(self.nodes % 10 == 1, self.labels, -1)
        if entry.takes == "graph and embedding":
            found["embedding"] = self.embedding
        return found
