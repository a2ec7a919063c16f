"""PLANE's map."""

from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes

from jaxnre.base.errors import InputError
from jaxnre.graph import Embedding
from jaxnre.methods.fitted import result_of
from jaxnre.methods.topics.model import top_words
from jaxnre.plot.canvas import literal, panels
from jaxnre.plot.points import scatter


def topic_map(
    fitted: Embedding, labels: Any = None, *, num_words: int = 2, ax: Axes | None = None
) -> Axes:
    """The documents of a result of `plane`, coloured by label, and each topic's top words."""
    if result_of(fitted, "plane").dim != 2:
        raise InputError(f"This map has {fitted.dim} columns. Fit it with `dim=2`.")
    (ax,), centres = panels(ax, 1, (8.0, 6.5)), np.asarray(fitted.parameters["centres"])
    scatter(ax, np.asarray(fitted.vectors), fitted.ids, labels)
    box = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1}
    for centre, words in zip(centres, top_words(fitted, num_words), strict=True):
        text = literal("\n".join(words))
        ax.text(*centre, text, size="x-small", ha="center", va="center", bbox=box, zorder=3)  # type: ignore[call-arg]
    ax.update_datalim(centres)
    ax.set(xticks=[], yticks=[])
    return ax
