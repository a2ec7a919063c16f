"""The decorator that gives every method its two lives."""

import dataclasses
import functools
import warnings
from collections.abc import Callable
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnre.base.errors import InputError, Status
from jaxnre.base.mesh import split_result
from jaxnre.base.settings import Number
from jaxnre.base.tracing import is_concrete
from jaxnre.graph import Embedding, Graph
from jaxnre.graph.compiled import Signature, without_ids
from jaxnre.io.checkpoints import Checkpoint
from jaxnre.io.progress import progress_bar
from jaxnre.methods import timed
from jaxnre.methods.growth.extension import extend
from jaxnre.methods.supervision import Supervision
from jaxnre.training.hooks import HOOKS, NO_TRACED_CHECKPOINT

type Recipe[**P] = Callable[P, Embedding]
Need = Literal["features", "labels", "texts", "types", "edge_labels"]

DATA = "graph", "cascades", "snapshots", "events"


class DirectionDropped(UserWarning):
    """A method for undirected graphs was given a directed one."""


def warn_of_direction(name: str, *graphs: Graph) -> None:
    """Tell the caller of a method for undirected graphs if any of these is directed."""
    if any(graph.directed for graph in graphs):
        warnings.warn(f"{name} ignores direction: it uses A + A^T.", DirectionDropped, stacklevel=3)


def method[**P](
    *,
    staged: bool = False,
    undirected: bool = False,
    order: str = "",
    needs_bound: bool = False,
    needs: tuple[Need, ...] = (),
    predicts: bool = False,
    prepare: Callable[[dict[str, Any]], dict[str, Any]] | None = None,
) -> Callable[[Recipe[P]], Recipe[P]]:
    """Turn a recipe into a method.

    Under `jit` or `vmap` a method is pure, and failure is the result's `status`. Called plainly, it
    checks its settings, runs compiled, and raises on failure. Either way the recipe sees row
    numbers for ids and embeddings in the graph's row order, and the result carries the ids and the
    settings. Its data has one of the names in `DATA`.

    Args:
        staged: The recipe only wires compiled parts together, so that Python can act between them,
            as `fit_tables` does. The parts report a result that is not finite. Other recipes are
            compiled whole.
        undirected: The recipe uses A + A^T for a directed graph, and the caller is warned.
        order: The traced setting that the recipe's static `max_order` bounds.
        needs_bound: Whether `max_order` decides a shape. It then defaults to the concrete order.
        needs: What a call is refused without. A recipe with `labels` sees only those of the
            training nodes: see `Supervision`.
        predicts: Whether the result can have `memberships`.
        prepare: Host preparation. It sees the arguments, ids included, and gives those to replace.
    """

    def decorate(recipe: Recipe[P]) -> Recipe[P]:
        signature = Signature(recipe)
        traced = {name: rule for name, rule in signature.rules.items() if not rule.static}

        def core(**arguments: Any) -> Embedding:
            result = recipe(**arguments)  # type: ignore[call-arg]
            status, weights = result.status, getattr(arguments.get("graph"), "stored_weights", None)
            if "snapshots" in arguments:
                weights = arguments["snapshots"].arcs.values
            if not staged:
                status = unless_finite(status, result.vectors)
            if weights is not None:  # only traced weights can have escaped the graph's own checks
                status = unless_finite(status, weights, signed=False)
            for name, rule in traced.items():
                if isinstance(rule, Number) and not is_concrete(arguments[name]):
                    status = jnp.where(rule.allows(arguments[name]), status, Status.BAD_SETTING)
            if order and arguments["max_order"] is not None:
                status = jnp.where(
                    arguments[order] > arguments["max_order"], Status.BAD_SETTING, status
                )
            if not staged:
                vectors, context = jax.tree.map(split_result, (result.vectors, result.context))
                result = dataclasses.replace(result, vectors=vectors, context=context)
            return dataclasses.replace(result, status=status)

        core.__name__ = recipe.__name__
        run = core if staged else jax.jit(core, static_argnames=signature.static)

        @functools.wraps(recipe)
        def call(*args: P.args, **kwargs: P.kwargs) -> Embedding:
            arguments = signature.bind(*args, **kwargs)
            graph = next(arguments[name] for name in DATA if name in arguments)
            _require(signature.name, needs, graph, arguments)
            supervision = Supervision.of(arguments, learns="labels" in needs)
            arguments |= supervision.arguments
            for name in signature.embeddings:
                arguments[name] = _aligned(name, arguments[name], graph)
            # These can hold edges that the graph lacks.
            prepared = any(arguments.get(name) is not None for name in ("roles", "links"))
            if order:
                arguments["max_order"] = _bound(order, arguments, needs_bound)
            if prepare:
                arguments |= prepare(arguments)
            if arguments.get("checkpoint") is not None:
                arguments["checkpoint"] = _checkpoint(signature.name, arguments)
            if undirected:
                warn_of_direction(signature.name, graph)
            result = _watched(signature.name, run, without_ids(arguments))
            settings = {name: _named(arguments[name]) for name in signature.static}
            if isinstance(graph, timed.Timed):
                settings |= timed.conventions(graph)
                sides = timed.sides(graph) if hasattr(call, "applied") else {}
                result = dataclasses.replace(result, parameters=result.parameters | sides)
            result = dataclasses.replace(
                supervision.named(result),
                ids=graph.ids,
                vocabulary=result.vocabulary and _vocabulary(graph, needs),
                method=signature.name,
                traced_settings=result.traced_settings | {x: arguments[x] for x in traced},
                static_settings=tuple(settings.items()),
                **_what_was_seen(arguments, signature.embeddings, prepared, supervision.seen),
            )
            return result.check()

        call.needs, call.predicts = needs, predicts  # type: ignore[attr-defined]
        call.bounded_order = order if needs_bound else ""  # type: ignore[attr-defined]
        return call

    return decorate


def applies(owner: Any, function: Callable[..., Embedding]) -> Callable[..., Embedding]:
    """Name the `function(data, fitted)` by which `infer` applies a method's results."""
    owner.applied = function
    return function


def _require(name: str, needs: tuple[str, ...], data: Any, arguments: dict[str, Any]) -> None:
    for part in needs:
        if part != "labels":
            data.require(part, name)
    if "labels" in needs and arguments["labels"] is None:
        raise InputError(f"{name} needs the labels of some nodes. Give `labels`, or --labels.")


def _vocabulary(graph: Any, needs: tuple[str, ...]) -> Any:
    if hasattr(graph, "kind_names"):
        return graph.kind_names
    return graph.edge_labels.names if "edge_labels" in needs else graph.texts.vocabulary


def _watched(name: str, run: Callable[..., Embedding], arguments: dict[str, Any]) -> Embedding:
    """Run a recipe to its end under a progress bar, unless it is traced or has its own hook."""
    if arguments.get("progress") or not is_concrete(arguments):
        return run(**arguments)
    with progress_bar(name) as report:
        hook = {"progress": report} if "progress" in arguments else {}
        return jax.block_until_ready(run(**arguments | hook))


def _checkpoint(name: str, arguments: dict[str, Any]) -> Checkpoint:
    """The call's checkpoint, which knows the call by its settings rather than by its sampler."""
    if not is_concrete(arguments):
        raise InputError(NO_TRACED_CHECKPOINT)
    given = arguments["checkpoint"]
    settings = {k: v for k, v in without_ids(arguments).items() if k not in HOOKS}
    checkpoint = given if isinstance(given, Checkpoint) else Checkpoint(given)
    if "base" in arguments:  # then each call of that describes itself
        return checkpoint
    return checkpoint.of({"method": name} | settings)


@functools.partial(jax.jit, static_argnames="signed")
def unless_finite(status: Array, values: Array, signed: bool = True) -> Array:
    """The status, or `NOT_FINITE` if a value is NaN, infinite or, unless `signed`, negative."""
    total = jnp.sum(values if signed else jnp.sqrt(values))
    return jnp.where(status == Status.OK, Status.NOT_FINITE.unless(jnp.isfinite(total)), status)


def _what_was_seen(
    arguments: dict[str, Any], earlier: tuple[str, ...], unknown: bool, seen: Any
) -> dict[str, Any]:
    """The graph and the labels that went into a result, directly or through another embedding."""
    if "graph" not in arguments:  # a stream can hold any graph's test edges
        return {} if "cascades" in arguments else {"fingerprint": np.uint32(0)}
    fingerprint = arguments["graph"].fingerprint * np.uint32(not unknown)
    for embedding in map(arguments.get, earlier):
        if embedding is not None and embedding.fingerprint is not None:
            fingerprint = fingerprint * (fingerprint == embedding.fingerprint)
        if embedding is not None and embedding.labels_seen is not None:
            seen = embedding.labels_seen | (False if seen is None else seen)
    return {"fingerprint": fingerprint, "labels_seen": seen}


def _bound(name: str, arguments: dict[str, Any], needed: bool) -> int | None:
    """The static bound on an order."""
    order, bound = arguments[name], arguments["max_order"]
    if not is_concrete(order):
        if bound is None and needed:
            raise InputError(f"`{name}` is traced, so pass its largest value as `max_order`.")
    elif bound is None:
        bound = int(order) if needed else None
    elif order > bound:
        raise InputError(f"`{name}` is {order}, above `max_order` {bound}. Raise `max_order`.")
    return bound


def _aligned(name: str, given: Any, graph: Graph) -> Embedding | None:
    """An embedding, or bare vectors, in the graph's row order. A warm start may lack new nodes."""
    if given is None:
        return None
    if not isinstance(given, Embedding):
        given = Embedding(jnp.asarray(given, jnp.float32), graph.ids)
    if np.ndim(given.vectors) != 2:
        raise InputError(f"`{name}` must hold one matrix of vectors. For a sweep, use `jax.vmap`.")
    if name == "init" and given.ids != graph.ids:
        if 2 * (known := sum(node in given.ids for node in graph.ids)) < graph.num_nodes:
            raise InputError(
                f"`init` has only {known:,} of the graph's {graph.num_nodes:,} ids. Check that it "
                "is the right one. To start from it regardless, `extend` it first."
            )
        return extend(graph, given)
    return given.check().select(graph.ids)


def _named(value: Any) -> Any:
    """A static setting as something that can be saved."""
    if isinstance(value, functools.partial):
        bound = (f"{name}={_named(x)}" for name, x in value.keywords.items() if is_concrete(x))
        return f"{_named(value.func)}({', '.join(bound)})"
    return getattr(value, "__name__", type(value).__name__) if callable(value) else value
