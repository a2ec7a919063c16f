"""Sets of labels on edges."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnre.base.memory import require_floats
from jaxnre.base.tracing import pytree, static, take
from jaxnre.graph.ids import Ids


@pytree
class EdgeLabels:
    """The labels of each arc of a graph from `from_labelled_edges`.

    Attributes:
        codes: A line for each arc: its labels' places in `names`, then -1.
        names: The distinct labels, sorted.
    """

    codes: Array
    names: Ids = static()

    @classmethod
    def of(cls, graph: Any, sources: Any, targets: Any, codes: Any, names: Ids) -> EdgeLabels:
        """From the end rows and the code of each label. Those on no arc of `graph` are left out."""
        if not graph.directed:
            sources, targets = np.append(sources, targets), np.append(targets, sources)
            codes = np.tile(codes, 2)
        n, owners, ends = np.int64(graph.num_nodes), *_ends(graph)
        known, wanted = np.append(owners * n + ends, n * n), sources * n + targets
        arcs = np.searchsorted(known, wanted)
        arcs, codes = np.divmod(
            np.unique((arcs * len(names) + codes)[known[arcs] == wanted]), len(names)
        )
        places = np.arange(len(arcs)) - np.searchsorted(arcs, arcs)
        width = int(places.max(initial=0)) + 1
        require_floats(graph.capacity * width, f"Up to {width:,} labels an edge", "Keep fewer")
        lines = np.full((graph.capacity, width), -1, np.int32)
        lines[arcs, places] = codes
        return cls(jax.device_put(lines), names)

    def moved(self, graph: Any, other: Any) -> EdgeLabels:
        """These labels of `graph`, for the arcs of another with the same rows."""
        (arcs, places), (owners, ends) = np.nonzero(np.asarray(self.codes) >= 0), _ends(graph)
        codes = np.asarray(self.codes)[arcs, places]
        return self.of(other, owners[arcs], ends[arcs], codes, self.names)

    def of_arcs(self, arcs: Array) -> EdgeLabels:
        """The lines of some arcs. An arc of -1 has no label."""
        lines = jnp.where(arcs[:, None] >= 0, take(self.codes, arcs), -1)
        return dataclasses.replace(self, codes=lines)

    def dense(self) -> Array:
        """Arcs by labels: whether the arc has the label."""
        lines = jnp.arange(len(self.codes))[:, None]
        empty = jnp.zeros((len(self.codes), len(self.names)), bool)
        return empty.at[lines, self.codes].set(True, mode="drop", wrap_negative_indices=False)

    def anonymous(self) -> EdgeLabels:
        """The same array with numbers for names."""
        return dataclasses.replace(self, names=Ids(range(len(self.names))))

    def __repr__(self) -> str:
        return f"EdgeLabels({len(self.names):,} distinct, {self.names!r})"


def _ends(graph: Any) -> tuple[np.ndarray, np.ndarray]:
    owners = np.repeat(np.arange(graph.num_nodes), np.diff(np.asarray(graph.offsets)))
    return owners, np.asarray(graph.targets)[: len(owners)]
