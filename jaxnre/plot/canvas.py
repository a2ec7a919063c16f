"""Axes, colours and legends. Matplotlib is imported only once something is drawn."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy from matplotlib import colormaps, pyplot
lazy from matplotlib.axes import Axes

from jaxnre.base.errors import InputError

GREY = "#c8c8c8"


def panels(ax: Any, count: int, size: tuple[float, float] = (3.4, 3.4)) -> list[Axes]:
    """The given axes, or a new figure of that many."""
    if ax is None:
        columns = count if count <= 4 else 3 if count <= 6 else 4
        rows = -(-count // columns)
        figure = pyplot.figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        return [figure.add_subplot(rows, columns, k + 1) for k in range(count)]
    if np.size(ax) != count:
        raise InputError(f"This plot has {count} panels. Give as many axes, not {np.size(ax)}.")
    return list(np.ravel(ax))


def panel(ax: Axes | None) -> Axes:
    """The given axes, or a new figure's."""
    return panels(ax, 1, (5.6, 4.0))[0]


def literal(text: Any) -> str:
    """The user's text, which Matplotlib would otherwise set as mathematics between dollar signs."""
    return str(text).replace("$", r"\$")


def colours(count: int) -> list[Any]:
    """Distinct colours, none of them grey."""
    pairs = np.delete(colormaps["tab20"](np.arange(20)), [14, 15], axis=0)
    listed = [*pairs[::2], *pairs[1::2]]
    return (
        listed[:count] if count <= len(listed) else [*colormaps["turbo"](np.linspace(0, 1, count))]
    )


def legend(ax: Axes, handles: Sequence[Any], names: Sequence[Any], title: str = "") -> None:
    """A legend beside the axes, where it hides nothing."""
    texts = [f" {literal(name)}" for name in names]  # a name that starts with _ would be dropped
    place: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}
    ax.legend(handles, texts, title=literal(title) or None, fontsize="small", **place)
