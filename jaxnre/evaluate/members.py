"""Fitting one method with many settings: by `vmap` where they are traced, else in a loop."""

import functools
import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxnre.base import mesh
from jaxnre.base.errors import ComputationError
from jaxnre.base.memory import available_memory
from jaxnre.base.tracing import ceil_div
from jaxnre.evaluate.inputs import as_embedding
from jaxnre.graph import Embedding, Graph
from jaxnre.graph.compiled import Signature

_MAX_CHUNK = 16
_MEMBER_BYTES = 2**15  # per node; no method's working memory comes near it at the usual widths

Settings = dict[str, Any]


class Fitter:
    """A method, or any function of a key and a graph, with the settings that it is bound to."""

    def __init__(self, method: Callable[..., Any]) -> None:
        bound = isinstance(method, functools.partial) and not method.args
        self.function = method.func if bound else method  # type: ignore[attr-defined]
        self.bound: Settings = method.keywords if bound else {}  # type: ignore[attr-defined]
        self.signature = Signature(self.function)

    def takes(self, name: str) -> bool:
        """Whether this is one of the method's settings."""
        parameters = self.signature.parameters
        open_ended = any(p.kind == inspect.Parameter.VAR_KEYWORD for p in parameters.values())
        return open_ended or (name in parameters and name not in ("key", "graph"))

    def implied(self, grid: Mapping[str, Sequence[Any]]) -> Settings:
        """The static `max_order` that a grid over the method's order needs, if it is not set."""
        order = getattr(self.function, "bounded_order", "")
        if order not in grid or "max_order" in {*grid, *self.bound}:
            return {}
        return {"max_order": int(max(grid[order]))}

    def fit(
        self, key: Array, graph: Graph, members: Sequence[Settings], chunk_size: int | None
    ) -> Iterator[tuple[int, Embedding | ComputationError]]:
        """Each member's number, with its embedding or its failure."""
        groups = defaultdict(list)
        for number, member in enumerate(members):
            form = (
                np.shape(value) if self._is_traced(name, value) else id(value)
                for name, value in member.items()
            )
            groups[tuple(form)].append(number)
        for numbers in groups.values():
            dim = max(((self.bound | members[numbers[0]]).get("dim") or 0) // 256, 1)
            room = available_memory() // (2 * _MEMBER_BYTES * dim * graph.num_nodes)
            limit = chunk_size or min(max(room, 1), _MAX_CHUNK * mesh.num_shards())
            size = ceil_div(len(numbers), ceil_div(len(numbers), limit))
            if size > 1:  # a single member is split by rows instead
                size = mesh.padded_size(size)
            for start in range(0, len(numbers), size):
                chunk = numbers[start : start + size]
                padded = [members[k] for k in chunk + chunk[-1:] * (size - len(chunk))]
                yield from zip(chunk, self._together(key, graph, padded), strict=False)

    def _is_traced(self, name: str, value: Any) -> bool:
        rule = self.signature.rules.get(name)
        return rule is not None and not rule.static and value is not None

    def _together(
        self, key: Array, graph: Graph, members: list[Settings]
    ) -> Iterator[Embedding | ComputationError]:
        traced = {
            name: np.stack([self.signature.rules[name].clean(name, x[name]) for x in members])
            for name, value in members[0].items()
            if self._is_traced(name, value) and len(members) > 1
        }
        keyless = next(iter(self.signature.parameters)) == "graph"

        def run(values: Settings) -> Any:
            arguments = (graph,) if keyless else (key, graph)
            return self.function(*arguments, **self.bound | members[0] | values)

        batch = mesh.on_each(jax.vmap(run), mesh.SPLIT, mesh.SPLIT)(traced) if traced else None
        for k in range(len(members)):
            try:
                result = run({}) if batch is None else jax.tree.map(lambda x, k=k: x[k], batch)
                yield as_embedding(mesh.gathered(result), graph.ids)
            except ComputationError as failure:
                yield failure
