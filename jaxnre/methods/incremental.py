"""The form that incremental methods share: `init`, then an `update` for each change."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, Concatenate, Protocol, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnre.base.errors import InputError, Status
from jaxnre.base.tracing import is_concrete
from jaxnre.graph import Change, Embedding, Graph, Ids, Snapshots
from jaxnre.graph.compiled import Signature
from jaxnre.methods.decorator import Need, method, unless_finite
from jaxnre.methods.fitted import padded_rows, result_of
from jaxnre.training import Progress

type Step[**P] = Callable[Concatenate[Array, Embedding | None, Change, P], Embedding]

_BY_NODE = {"links/left": 0, "links/right": 0}


class Incremental[**P](Protocol):
    """A method that follows a changing graph. Its state is its result, which `save` keeps whole."""

    __name__: str

    def __call__(
        self, key: Array, snapshots: Snapshots, /, *args: P.args, **kwargs: P.kwargs
    ) -> Embedding:
        """The state after the last snapshot."""

    def init(self, key: Array, graph: Graph, /, *args: P.args, **kwargs: P.kwargs) -> Embedding:
        """The state for a first snapshot. It keeps the settings."""

    def update(self, key: Array, state: Embedding, change: Change) -> Embedding:
        """The state after a change. One key serves all steps, and `lax.scan` can drive them."""


def incremental[**P](
    *, by_node: Mapping[str, int], undirected: bool = False, needs: tuple[Need, ...] = ()
) -> Callable[[Step[P]], Incremental[P]]:
    """Turn `step(key, state, change, *, settings)` into a method. The first state is `None`.

    A step wires compiled parts together, and keeps what it needs in its result's `parameters`.

    Args:
        by_node: How the names of the parameters with an axis of nodes end, and that axis. When a
            change brings new ids, these arrays and the vectors gain zeros.
        undirected: As in `method`, like `needs`.
        needs: What a call is refused without.
    """

    def decorate(step: Step[P]) -> Incremental[P]:
        name, axes = step.__name__, _BY_NODE | dict(by_node)
        parameters = list(inspect.signature(step).parameters.values())
        first, declared = parameters[0], parameters[3:]

        def advance(key: Array, state: Any, change: Change, settings: Any) -> Embedding:
            number = np.int32(0) if state is None else state.parameters["num_snapshots"]
            result = step(jax.random.fold_in(key, number), state, change, **settings)  # type: ignore[call-arg]
            earlier = None if state is None else (state.status, state.parameters["checksum"])
            status, kept = _accounts(result.status, result.vectors, change, number, earlier)
            return dataclasses.replace(result, status=status, parameters=result.parameters | kept)

        def init(key: Array, graph: Graph, **settings: Any) -> Embedding:
            return advance(key, None, _from_nothing(graph), settings)

        def whole(key: Array, snapshots: Snapshots, progress: Any, **settings: Any) -> Embedding:
            def onward(state: Embedding, number: Any) -> Embedding:
                return advance(key, state, snapshots.change(number), settings)

            return repeated(onward, init(key, snapshots[0], **settings), len(snapshots), progress)

        def update(key: Array, state: Embedding, change: Change) -> Embedding:
            Signature(update).bind(key, state, change)
            state, ids = result_of(state, name), change.graph.ids
            for part in needs:
                change.graph.require(part, name)
            settings = {x.name: state.settings[x.name] for x in declared}
            bare = dataclasses.replace(state.anonymous(), parameters=state.parameters)
            if state.ids != ids:
                bare = _grown(bare, state.ids, ids, axes)
            new = advance(key, bare, change.anonymous(), settings)
            arrays = {x: getattr(new, x) for x in ("vectors", "context", "status", "parameters")}
            unknown = np.uint32(0)  # earlier snapshots may have had edges that this one lacks
            return dataclasses.replace(state, ids=ids, fingerprint=unknown, **arrays).check()

        def published(function: Any, data: str, kind: type, *more: inspect.Parameter) -> Any:
            given = inspect.Parameter(data, first.kind, annotation=kind)
            function.__signature__ = inspect.Signature([first, given, *declared, *more])
            for attribute in "__name__", "__qualname__", "__doc__", "__module__":
                setattr(function, attribute, getattr(step, attribute))
            return method(staged=True, undirected=undirected, needs=needs)(function)

        hook = inspect.Parameter(
            "progress", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Progress | None
        )
        call = published(whole, "snapshots", Snapshots, hook)
        call.init, call.update = published(init, "graph", Graph), update
        update.__doc__ = Incremental.update.__doc__
        return cast(Incremental[P], call)

    return decorate


_from_nothing = jax.jit(Change.from_nothing)


def repeated(step: Callable[[Any, Any], Any], state: Any, end: int, progress: Any = None) -> Any:
    """Fold `step(state, number)` from 1 to before `end`: in Python, or as a scan if traced."""
    if not is_concrete(state):
        numbers = np.arange(1, end, dtype=np.int32)
        return lax.scan(lambda state, number: (step(state, number), None), state, numbers)[0]
    for number in range(1, end):
        state = jax.block_until_ready(step(state, np.int32(number)))
        if progress:
            progress(number + 1, end)
    return state


def either(condition: Any, if_so: Callable[[], Any], if_not: Callable[[], Any]) -> Any:
    """`lax.cond`, except that a concrete condition compiles only the branch that it takes."""
    if is_concrete(condition):
        return if_so() if condition else if_not()
    return lax.cond(condition, if_so, if_not)


@jax.jit
def _accounts(
    status: Array, vectors: Array, change: Change, number: Array, earlier: Any
) -> tuple[Array, dict[str, Array]]:
    status = unless_finite(unless_finite(status, vectors), change.graph.weights, signed=False)
    if earlier is not None:
        in_order = Status.OUT_OF_ORDER.unless(earlier[1] == change.checksums[0])
        status = functools.reduce(jnp.maximum, (status, earlier[0], in_order))
    return status, {"num_snapshots": number + 1, "checksum": change.checksums[1]}


def _grown(state: Embedding, old: Ids, new: Ids, axes: Mapping[str, int]) -> Embedding:
    """The state on more ids."""
    if new[: len(old)] != old.tolist():
        raise InputError(
            f"The change's ids, {new!r}, must begin with all of the state's, {old!r}, in order. "
            "Start it from a graph on those, such as the last change's `graph`."
        )

    parameters = dict(state.parameters)
    for name in parameters:
        for axis in [axis for end, axis in axes.items() if name.endswith(end)]:
            parameters[name] = padded_rows(parameters[name], len(new), axis)
    vectors, context = jax.tree.map(
        lambda x: padded_rows(x, len(new)), (state.vectors, state.context)
    )
    ids = Ids(range(len(new)))
    return dataclasses.replace(
        state, vectors=vectors, context=context, ids=ids, parameters=parameters
    )
