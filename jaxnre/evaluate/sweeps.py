"""Scoring methods over a grid of settings and seeds."""

import itertools
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import jax
import numpy as np
lazy import polars as pl

from jaxnre.base.errors import ComputationError, InputError
from jaxnre.base.settings import whole_number
from jaxnre.evaluate import tasks
from jaxnre.evaluate.members import Fitter, Settings
from jaxnre.evaluate.scores import Scores
from jaxnre.graph import Dataset, Embedding, Graph
from jaxnre.graph.compiled import Signature
from jaxnre.training.hooks import NO_TRACED_CHECKPOINT

Method = Callable[..., Any]
_ABOUT_A_RUN = "seed", "run", "protocol", "failure"


def sweep(
    method: Method | Sequence[Method] | Mapping[str, Method],
    data: Dataset | Graph,
    grid: Mapping[str, Iterable[Any]] | None = None,
    *,
    seeds: Iterable[int] = (0,),
    task: tasks.TaskName | Callable[[Embedding], Any] | None = None,
    chunk_size: int | None = None,
    **fixed: Any,
) -> pl.DataFrame:
    """Fit and score every combination of settings, once for each seed.

    A method's traced settings go through `vmap`, with one compilation, and its static ones loop. A
    task's settings need no new fit. A row is what the method and the task give when both are called
    with `jax.random.key(seed)` and the row's settings.

    Args:
        method: A method, or any function of a key and a graph. To compare several, give a list, or
            a mapping from names to methods. Each gets those of the settings that it has.
        data: A graph, or a graph and its labels.
        grid: The values of each setting, of the method or of the task.
        seeds: Each decides a fit, and its splits.
        task: "classification", the default if there are labels; "links", the default if there are
            none; "link_ranking"; "reconstruction"; or "clustering". The link tasks fit on a split's
            training graph. Or a function from an embedding to `Scores` or a dictionary of numbers.
        chunk_size: The most members to fit at once. By default 16, or fewer if memory is short.
        **fixed: Settings that do not vary.

    Returns:
        A Polars table with a row for each run of the task: `method`, the grid's settings, `seed`,
        `run`, the metrics and `protocol`. A fit that fails gives a warning, and one row with its
        `failure`. See `summarize`.
    """
    graph, labels = data if isinstance(data, tuple) and len(data) == 2 else (data, None)
    if not isinstance(graph, Graph):
        raise InputError("Call `sweep(method, data, grid)`, with a Graph or a Dataset as `data`.")
    task = task or ("links" if labels is None else "classification")
    fitters, lists = _fitters(method), {k: _values(k, v) for k, v in (grid or {}).items()}
    if both := lists.keys() & fixed.keys():
        raise InputError(f"`{min(both)}` is both fixed and in the grid. Keep one.")
    if taken := lists.keys() & {"method", *_ABOUT_A_RUN}:
        raise InputError(f"The table has its own column `{min(taken)}`. Rename that setting.")
    every = lists | {name: [value] for name, value in fixed.items()}
    if "checkpoint" in every:
        raise InputError(NO_TRACED_CHECKPOINT)
    for_split, for_score, for_methods = _share_out(every, task, fitters)
    seeds = [whole_number(0, static=True).clean("seeds", seed) for seed in _values("seeds", seeds)]
    if chunk_size is not None:
        whole_number(1, static=True).clean("chunk_size", chunk_size)

    rows, shown = {}, dict.fromkeys(lists)
    for seed, (s, splitting) in itertools.product(seeds, enumerate(_combinations(for_split))):
        key = jax.random.key(seed)
        trial = (
            tasks.Trial(graph, task)
            if callable(task)
            else tasks.trial(key, task, graph, labels, **splitting)
        )
        for m, (name, fitter) in enumerate(fitters.items()):
            implied = fitter.implied(for_methods[name])
            members = [member | implied for member in _combinations(for_methods[name])]
            shown |= dict.fromkeys(implied)
            for k, fit in fitter.fit(key, trial.graph, members, chunk_size):
                for t, scoring in enumerate(_combinations(for_score)):
                    settings = splitting | members[k] | scoring
                    head = {"method": name} | {x: _cell(settings.get(x)) for x in shown}
                    rows[m, k, s, t, seed] = _rows(head | {"seed": seed}, fit, trial, scoring)
    table = pl.DataFrame(
        [row for _, x in sorted(rows.items()) for row in x], infer_schema_length=None
    )
    first, last = ["method", *shown, "seed", "run"], [x for x in _ABOUT_A_RUN[2:] if x in table]
    return table.select(*first, pl.exclude(*first, *last), *last)


def summarize(table: pl.DataFrame) -> pl.DataFrame:
    """A sweep's table with one row for each combination: every metric's mean and `<metric>_std`.

    Both are over all seeds and runs, which `runs` counts. Failed fits are left out of them.
    """
    settings, metrics = columns_of(table)
    spreads = [(pl.col(x).mean(), pl.col(x).std(ddof=0).alias(f"{x}_std")) for x in metrics]
    return table.group_by(settings, maintain_order=True).agg(
        *itertools.chain(*spreads), pl.col("run").count().alias("runs")
    )


def columns_of(table: pl.DataFrame) -> tuple[list[str], list[str]]:
    """The names of a sweep's settings, `method` first, and of its metrics."""
    names = list(getattr(table, "schema", ()))
    if not {"seed", "run"} <= set(names):
        raise InputError(
            "This needs a Polars table from `sweep`, with its columns `seed` and `run`."
        )
    at = names.index("seed")
    return names[:at], [name for name in names[at:] if name not in _ABOUT_A_RUN]


def _fitters(method: Any) -> dict[str, Fitter]:
    named = isinstance(method, Mapping)
    methods = (
        list(method.values()) if named else method if isinstance(method, Sequence) else [method]
    )
    if not methods or not all(map(callable, methods)):
        raise InputError("`method` must be a method such as `jaxnre.netmf`, or several.")
    fitters = list(map(Fitter, methods))
    names = list(method) if named else [fitter.signature.name for fitter in fitters]
    if len(set(names)) < len(names):
        raise InputError("Two of the methods have one name. Give a mapping from names to methods.")
    return dict(zip(names, fitters, strict=True))


def _values(name: str, values: Any) -> list[Any]:
    if isinstance(values, str) or not np.iterable(values) or not (values := list(values)):
        raise InputError(f"Give `{name}` a list of one or more values.")
    return list(values)


def _share_out(
    settings: dict[str, list[Any]], task: Any, fitters: dict[str, Fitter]
) -> tuple[Settings, Settings, dict[str, Settings]]:
    """The settings of the split, of the scorer and of each method, all checked before any fit."""
    names = (
        ([], []) if callable(task) else (tasks.split_settings(task), tasks.scorer_settings(task))
    )
    for_split, for_score = ({x: settings[x] for x in part if x in settings} for part in names)
    rest = {x: values for x, values in settings.items() if x not in for_split | for_score}
    for_methods = {
        name: {x: values for x, values in rest.items() if fitter.takes(x)}
        for name, fitter in fitters.items()
    }
    if unknown := rest.keys() - set(itertools.chain(*for_methods.values())):
        raise InputError(
            f"`{min(unknown)}` is no setting of {' or '.join(fitters)}, nor of the task, whose "
            f"settings are: {', '.join(itertools.chain(*names)) or 'none'}."
        )
    checks = [(fitters[name].signature, values) for name, values in for_methods.items()]
    if for_score:
        checks.append((Signature(tasks.SCORERS[task]), for_score))
    for signature, own in checks:
        for name in own.keys() & signature.parameters.keys():
            for value in own[name]:
                signature.clean(name, value)
    return for_split, for_score, for_methods


def _combinations(lists: Mapping[str, list[Any]]) -> list[Settings]:
    return [dict(zip(lists, x, strict=True)) for x in itertools.product(*lists.values())]


def _cell(value: Any) -> Any:
    """A setting as a number or text, which any table can hold."""
    if callable(value):
        return getattr(value, "__name__", repr(value))
    if np.ndim(value):
        return ", ".join(
            f"{x:g}" if isinstance(x, float) else str(x) for x in np.ravel(value).tolist()
        )
    if getattr(value, "dtype", None) == np.float32:
        return float(str(np.float32(value)))  # 0.1, not 0.10000000149
    return value.item() if hasattr(value, "item") else value


def _rows(head: Settings, fit: Any, trial: tasks.Trial, scoring: Settings) -> list[Settings]:
    try:
        if isinstance(fit, ComputationError):
            raise fit
        scores = trial.score(fit, **scoring)
    except ComputationError as failure:
        warnings.warn(f"In the sweep, at {head}: {failure}", RuntimeWarning, stacklevel=3)
        return [head | {"run": None, "failure": str(failure)}]
    if not isinstance(scores, Scores):
        scores = Scores.of(scores if isinstance(scores, Mapping) else {"score": scores}, "custom")
    if scores.values.ndim != 2:
        raise InputError("A row holds one value of a setting. Put several in the grid instead.")
    return [
        head | {"run": run, **dict(zip(scores.names, x, strict=True)), "protocol": scores.protocol}
        for run, x in enumerate(np.asarray(scores.values).T.tolist())
    ]
