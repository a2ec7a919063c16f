"""Curves and heat maps: of sweeps, of training and of outbreaks."""

from typing import Any

import numpy as np
lazy import polars as pl
lazy from matplotlib.axes import Axes

from jaxnre.base.errors import InputError
from jaxnre.evaluate.scores import title
from jaxnre.evaluate.sweeps import columns_of, summarize
from jaxnre.graph import Embedding
from jaxnre.plot.canvas import colours, legend, literal, panel

_MAX_OUTBREAKS = 200


def _summary(
    table: pl.DataFrame, axes: list[str], metric: str | None
) -> tuple[Any, str, list[str]]:
    """The summary, the metric, and the other settings that vary."""
    settings, metrics = columns_of(table)
    metric = metric or next(iter(metrics), "metric")
    for name, known in [*((axis, settings) for axis in axes), (metric, metrics)]:
        if name not in known:
            choices = ", ".join(known) or "none, as every fit failed"
            raise InputError(f"The table has no {name!r} to plot there. Choose from {choices}.")
    others = [x for x in settings if x not in axes and table[x].n_unique() > 1]
    return summarize(table), metric, [x for x in others if x != "max_order"]


def curves(
    table: pl.DataFrame, x: str, metric: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """A sweep's metric against one setting, with a band of one standard deviation.

    There is a line for each combination of the other settings that vary, and a dashed level for a
    method without that setting. By default the metric is the table's first.
    """
    summary, metric, others = _summary(table, [x], metric)
    ax, ticks = panel(ax), summary[x].drop_nulls().unique(maintain_order=True).to_list()
    numeric = summary[x].dtype.is_numeric()
    lines = summary.partition_by(others) if others else [summary]
    handles, names = [], []
    for line, colour in zip(lines, colours(len(lines)), strict=True):
        placed = line.drop_nulls(x).sort(x) if numeric else line.drop_nulls(x)
        if placed.is_empty():
            handles.append(ax.axhline(line[metric].to_numpy()[0], color=colour, linestyle="--"))
        else:
            at = placed[x].to_list() if numeric else [ticks.index(tick) for tick in placed[x]]
            mean, spread = placed[metric].to_numpy(), placed[f"{metric}_std"].to_numpy()
            handles += ax.plot(at, mean, marker="o", markersize=4, color=colour)
            ax.fill_between(at, mean - spread, mean + spread, color=colour, alpha=0.15, linewidth=0)
        named = ((name, line[name][0]) for name in others)
        names.append(
            ", ".join(v if k == "method" else f"{k} {v}" for k, v in named if v is not None)
        )
    if numeric and ticks and 0 < 30 * min(ticks) <= max(ticks):
        ax.set_xscale("log")
        ax.minorticks_off()
    if not numeric or len(ticks) <= 12:
        ax.set_xticks(ticks if numeric else range(len(ticks)), list(map(literal, ticks)))
    ax.set(xlabel=literal(x.replace("_", " ")), ylabel=literal(title(metric)))
    ax.grid(alpha=0.25)
    if others:
        legend(ax, handles, names)
    return ax


def heatmap(
    table: pl.DataFrame, x: str, y: str, metric: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """A sweep's mean metric over two settings. No other setting may vary."""
    summary, metric, others = _summary(table, [x, y], metric)
    if others:
        raise InputError(f"{others[0]!r} varies too. Keep one of its values, with `table.filter`.")
    columns, rows = (summary[name].unique(maintain_order=True).to_list() for name in (x, y))
    means, ax = np.full((len(rows), len(columns)), np.nan), panel(ax)
    for column, row, mean in summary.select(x, y, metric).iter_rows():
        means[rows.index(row), columns.index(column)] = mean
    image = ax.imshow(means, origin="lower", aspect="auto", cmap="viridis")
    for row, column in np.argwhere(np.isfinite(means) & (means.size <= 150)):
        shade = (
            "black"
            if means[row, column] > 0.4 * np.nanmin(means) + 0.6 * np.nanmax(means)
            else "white"
        )
        text = f"{means[row, column]:.3f}"
        ax.text(column, row, text, ha="center", va="center", color=shade, fontsize="small")
    ax.set_xticks(range(len(columns)), list(map(literal, columns)))
    ax.set_yticks(range(len(rows)), list(map(literal, rows)))
    ax.set(xlabel=literal(x.replace("_", " ")), ylabel=literal(y.replace("_", " ")))
    ax.figure.colorbar(image, ax=ax, label=literal(title(metric)))
    return ax


def loss(embedding: Embedding, *, ax: Axes | None = None) -> Axes:
    """The loss per example in each round of training. A sweep gives a line for each member."""
    if getattr(embedding, "losses", None) is None:
        raise InputError("This embedding has no losses. Only trained methods, like DeepWalk, do.")
    losses, ax = np.asarray(embedding.losses), panel(ax)
    ax.plot(np.arange(losses.shape[-1]) + 1, losses.reshape(-1, losses.shape[-1]).T)
    ax.set(xlabel="round", ylabel="loss per example")
    ax.locator_params("x", integer=True)
    ax.grid(alpha=0.25)
    return ax


def outbreaks(times: Any, *, ax: Axes | None = None) -> Axes:
    """How many nodes have been infected by each time: in the first 200 outbreaks, and on average.

    `times` is what `sampling.infection_times` or `sampling.cascades` gives.
    """
    runs = np.sort(np.atleast_2d(np.asarray(getattr(times, "times", times))))
    if runs.ndim != 2 or not np.isfinite(runs).any():
        raise InputError("Give the times of one or more outbreaks, one a line.")
    moments, ax = np.linspace(0, runs[np.isfinite(runs)].max() or 1, 300), panel(ax)
    counts = np.array([np.searchsorted(run, moments, side="right") for run in runs])
    single = ax.plot(moments, counts[:_MAX_OUTBREAKS].T, color=colours(1)[0], alpha=0.25, lw=0.8)
    mean = ax.plot(moments, counts.mean(axis=0), color="black")
    ax.set(xlabel="time", ylabel="nodes infected so far")
    legend(ax, [single[0], *mean], ["one outbreak", "mean"])
    return ax
