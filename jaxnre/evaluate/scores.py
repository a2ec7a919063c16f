"""The result of every evaluation."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnre.base.errors import InputError
from jaxnre.base.tracing import is_concrete, pytree, static


@pytree
class Scores:
    """Metrics over several runs, and the protocol behind them. `scores.auc` is a metric's mean.

    Attributes:
        values: Metrics by runs, after the leading axes of a sweep.
        names: The metrics. One for a group of nodes is named as in `auc[degree 1-2]`.
        protocol: How they were measured, in words.

    Example:
        >>> scores = Scores.of({"auc": [0.5, 1.0]}, "by eye")
        >>> float(scores.auc), str(scores)
        (0.75, 'AUC 75.00 +- 25.00 (by eye)')
    """

    values: Array
    names: tuple[str, ...] = static()
    protocol: str = static(default="")

    @classmethod
    def of(cls, metrics: Mapping[str, Any], protocol: str = "") -> Scores:
        """From each metric's runs, on the last axis, or its one value."""
        runs = [jnp.atleast_1d(jnp.asarray(x, jnp.float32)) for x in metrics.values()]
        return cls(jnp.stack(runs, axis=-2), tuple(metrics), protocol)

    def runs(self, name: str) -> Array:
        """A metric in each run, on the last axis."""
        if name not in self.names:
            raise InputError(f"There is no metric {name!r}. Choose from {', '.join(self.names)}.")
        return self.values[..., self.names.index(name), :]

    def mean(self, name: str) -> Array:
        """A metric's mean over the runs in which it could be measured."""
        return jnp.nanmean(self.runs(name), axis=-1)

    def std(self, name: str) -> Array:
        """A metric's standard deviation over those."""
        return jnp.nanstd(self.runs(name), axis=-1)

    @property
    def groups(self) -> tuple[str, ...]:
        """The groups of nodes that the scores are broken down by."""
        return tuple(dict.fromkeys(_parts(name)[1] for name in self.names if "[" in name))

    def group(self, name: str) -> Scores:
        """One group's metrics, under their plain names."""
        if name not in self.groups:
            raise InputError(f"There is no group {name!r}. The groups are {self.groups}.")
        own = {_parts(x)[0]: self.runs(x) for x in self.names if x == in_group(_parts(x)[0], name)}
        return Scores.of(own, f"{self.protocol}; {name}")

    def __getattr__(self, name: str) -> Array:
        if name not in vars(self).get("names", ()):
            raise AttributeError(f"{name!r} is none of the metrics {vars(self).get('names')}.")
        return self.mean(name)

    def __repr__(self) -> str:
        if not is_concrete(self) or np.ndim(self.values) < 2:
            return f"Scores({', '.join(self.names)})"

        def percent(name: str, runs: np.ndarray) -> str:
            runs = runs if np.isnan(runs).all() else runs[~np.isnan(runs)]
            spread = f" +- {100 * runs.std():.2f}" * (len(runs) > 1)
            return f"{title(name)} {100 * runs.mean():.2f}{spread}"

        def describe(member: np.ndarray) -> str:
            by_group: dict[str, list[str]] = {}
            for (metric, group), runs in zip(map(_parts, self.names), member, strict=True):
                by_group.setdefault(group and f"  {group}: ", []).append(percent(metric, runs))
            return "\n".join(head + ", ".join(texts) for head, texts in by_group.items())

        members = np.reshape(np.asarray(self.values), (-1, *self.values.shape[-2:]))
        lines = list(map(describe, members))
        return (" " if len(lines) == 1 and not self.groups else "\n").join(
            [*lines, f"({self.protocol})"]
        )


def in_group(metric: str, group: str) -> str:
    """The name of a metric on a group of nodes."""
    return f"{metric}[{group}]"


def _parts(name: str) -> tuple[str, str]:
    metric, _, group = name.partition("[")
    return metric, group[:-1]


def title(metric: str) -> str:
    """A metric's name as papers print it: `micro_f1` is Micro-F1."""
    metric, group = _parts(metric)
    if group:
        return f"{title(metric)}, {group}"
    if metric in ("auc", "ap", "map", "mrr", "nmi", "ari"):
        return metric.upper()
    return metric.capitalize().replace("_f1", "-F1").replace("_at_", "@").replace("_", " ")


def seed_of(key: Array) -> str:
    """Names a key for a protocol."""
    if not is_concrete(key):
        return "a traced key"
    *high, low = words_of(key).tolist()
    return f"key {[*high, low]}" if any(high) else f"seed {low}"


def penalty_of(c: Any) -> str:
    """Names a classifier's `c` for a protocol."""
    return f"C = {float(np.asarray(c)):g}" if is_concrete(c) else "traced C"


def words_of(key: Array) -> np.ndarray:
    """The data of a concrete key, even inside `jit`."""
    with jax.ensure_compile_time_eval():
        return np.asarray(jax.random.key_data(key))
