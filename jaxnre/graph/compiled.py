"""`jax.jit` for jaxnre's public functions."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import jax

from jaxnre.base.errors import InputError
from jaxnre.base.settings import rules_of
from jaxnre.graph.cascade_graphs import CascadeGraphs
from jaxnre.graph.cascade_logs import CascadeLog, Members
from jaxnre.graph.embedding import Embedding
from jaxnre.graph.events import Events
from jaxnre.graph.graph import Graph
from jaxnre.graph.snapshots import Change, Snapshots

_MADE_BY = {
    Graph: "`from_scipy`, `from_networkx`, `from_edges`, `from_jraph` or `read_graph`",
    CascadeLog: "`from_cascades` or `read_cascades`",
    CascadeGraphs: "`observe_cascades` or `from_cascade_graphs`",
    Events: "`read_events` or `from_events`",
    Snapshots: "`events.snapshots()` or `from_snapshots`",
    Change: "`snapshots.change(step)` or `Change.between(old, new)`",
}
_NAMED = Graph, Embedding, Members, Events, Snapshots, Change


class Signature:
    """A function's parameters, with the rules that their annotations carry."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._signature = inspect.signature(function)
        self.name = getattr(function, "__name__", type(function).__name__)
        self.parameters = self._signature.parameters
        self.rules = rules_of(function)
        self.static = tuple(name for name, rule in self.rules.items() if rule.static)
        self.embeddings = tuple(
            name
            for name, parameter in self.parameters.items()
            if parameter.annotation in (Embedding, Embedding | None)
        )

    def bind(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """Every argument by name, checked, with defaults filled in."""
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self.name}({', '.join(self.parameters)}): {error}") from None
        bound.apply_defaults()
        return {name: self.clean(name, value) for name, value in bound.arguments.items()}

    def clean(self, name: str, value: Any) -> Any:
        """One argument, checked."""
        parameter = self.parameters[name]
        if name == "key" and (isinstance(value, int) or not hasattr(value, "dtype")):
            raise InputError(f"`key` must be a JAX key such as `jax.random.key(0)`, got {value!r}.")
        for kind, makers in _MADE_BY.items():
            if parameter.annotation is kind and not isinstance(value, kind):
                raise InputError(
                    f"`{name}` must be a {kind.__name__}, got {type(value).__name__}. Convert it "
                    f"with {makers}."
                )
        optional = type(None) in getattr(parameter.annotation, "__args__", ())
        if name not in self.rules or (value is None and optional):
            return value
        return self.rules[name].clean(name, value)


def without_ids(arguments: dict[str, Any]) -> dict[str, Any]:
    """Take the ids off graphs and embeddings, so that new ids compile nothing."""
    return {
        name: value.anonymous() if isinstance(value, _NAMED) else value
        for name, value in arguments.items()
    }


def checked[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Check a function's concrete settings against its annotations on every call."""
    return _checking(function, function)


def compiled[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """`checked`, then `jax.jit`. The annotations say which settings are static."""
    return _checking(function, jax.jit(function, static_argnames=Signature(function).static))


def _checking[**P, R](function: Callable[P, R], core: Callable[..., R]) -> Callable[P, R]:
    signature = Signature(function)

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        return core(**without_ids(signature.bind(*args, **kwargs)))

    return call
