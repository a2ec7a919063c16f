"""HARP."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Annotated, Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnre import proximity
from jaxnre.base.errors import InputError
from jaxnre.base.settings import Size, Static
from jaxnre.base.tracing import is_concrete
from jaxnre.graph import Embedding, Graph
from jaxnre.graph.compiled import Signature
from jaxnre.methods.decorator import method
from jaxnre.methods.growth.alignment import align
from jaxnre.methods.walks.deepwalk import deepwalk
from jaxnre.proximity import Hierarchy
from jaxnre.training import Folder, Progress

Base = Annotated[Callable[..., Embedding], Static()]
BY_LEVEL = {"dim", "init", "progress", "checkpoint", "labels", "train", "roles"}


def takes(base: Any, name: str) -> bool:
    """Whether something is a function with this parameter."""
    return callable(base) and name in inspect.signature(base).parameters


def _prepare(arguments: dict[str, Any]) -> dict[str, Any]:
    base, graph, hierarchy = (arguments[name] for name in ("base", "graph", "hierarchy"))
    if not takes(base, "init"):
        raise InputError(
            "`base` must be a method that takes a warm start as `init`, such as `jaxnre.deepwalk`, "
            f"got {getattr(base, '__name__', base)!r}."
        )
    if bound := getattr(base, "keywords", {}).keys() & BY_LEVEL:
        raise InputError(
            f"`{min(bound)}` belongs to HARP or to one level. Do not bind it to `base`."
        )
    if arguments.get("checkpoint") is not None and not takes(base, "checkpoint"):
        raise InputError("This `base` keeps no checkpoints. Leave `checkpoint` out.")
    if hierarchy is None:
        hierarchy = proximity.coarsen(graph)
    elif not isinstance(hierarchy, Hierarchy) or _differ(hierarchy.graphs[0], graph):
        raise InputError("`hierarchy` must be `proximity.coarsen` of this graph.")
    levels = graph, *hierarchy.graphs[1:]
    return {"hierarchy": Hierarchy(tuple(g.anonymous() for g in levels), hierarchy.parents)}


def _differ(one: Graph, other: Graph) -> bool:
    known = is_concrete((one.offsets, other.offsets))
    return one.num_nodes != other.num_nodes or (known and one.fingerprint != other.fingerprint)


@method(staged=True, prepare=_prepare)
def harp(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    base: Base = deepwalk,
    hierarchy: Hierarchy | None = None,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Train on ever finer versions of the graph, each from the one before.

    Every level gets the same settings, so the samples are those of `base` alone times
    `sum(hierarchy.sizes) / graph.num_nodes`. Each level's size is compiled for once.

    Paper: Chen et al., AAAI 2018.
    Cost: About twice its base's.
    Departures: The choice of hubs and of the matching is ours. Components are trained together.
        Both tables are carried down, and on sparse graphs the finer levels take a lower rate.

    Args:
        key: Decides the training.
        graph: Any graph that `base` takes.
        dim: The width of the vectors.
        base: Any method that takes `init`. Bind its settings with `functools.partial`.
        hierarchy: By default `proximity.coarsen(graph)`, which must be done before `jit`.
        progress: Called with the work done and the work in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    assert hierarchy is not None
    levels = _trained(key, hierarchy, base, dim, progress, checkpoint)
    return functools.reduce(lambda _, finer: finer, levels)


def harp_levels(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    base: Base = deepwalk,
    hierarchy: Hierarchy | None = None,
) -> tuple[Embedding, ...]:
    """`harp`'s embedding of every level, finest first, all in the space of the first.

    Training drifts from level to level, so each is rotated onto the means of its members. Level k
    has the rows of `hierarchy.graphs[k]`; `hierarchy.down(levels[k], k, 0)` gives it by node.
    """
    arguments = Signature(harp_levels).bind(key, graph, dim=dim, base=base, hierarchy=hierarchy)
    hierarchy = _prepare(arguments)["hierarchy"]
    finest, *coarser = reversed(list(_trained(key, hierarchy, base, dim, None, None)))
    aligned = [align(level, hierarchy.up(finest, 0, k)) for k, level in enumerate(coarser, 1)]
    return dataclasses.replace(finest, ids=graph.ids, method="harp"), *aligned


def _trained(
    key: Array, hierarchy: Hierarchy, base: Base, dim: int, progress: Any, checkpoint: Any
) -> Iterator[Embedding]:
    """Each level's embedding, coarsest first."""
    sizes, coarser = hierarchy.sizes, None

    def report(level: int, done: int, total: int) -> None:
        progress(sum(sizes[level + 1 :]) + sizes[level] * done // total, sum(sizes))

    for level in reversed(range(len(sizes))):
        hooks = {
            "progress": progress and functools.partial(report, level),
            "checkpoint": checkpoint and checkpoint.part(level),
        }
        hooks = {name: hook for name, hook in hooks.items() if hook and takes(base, name)}
        init = None if coarser is None else hierarchy.down(coarser, level + 1)
        level_key = jax.random.fold_in(key, np.uint32(level)) if level else key
        fitted = base(level_key, hierarchy.graphs[level], dim=dim, init=init, **hooks)
        status = fitted.status if coarser is None else jnp.maximum(fitted.status, coarser.status)
        yield (coarser := dataclasses.replace(fitted, status=status))
