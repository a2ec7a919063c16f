"""Markdown tables and saved figures."""

from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxnre import evaluate

KEYS = [jax.random.key(seed) for seed in range(3)]
KEY = KEYS[0]
# The plain labelled sets, in halves. No rule or default is chosen on the second.
TUNING = "blogcatalog", "citeseer", "email_eu_core", "wikipedia_pos", "dblp_authors"
HELD_OUT = "cora", "wiki", "ppi", "github", "deezer_hu"
# The families that have other data or another task than the classes of a plain or attributed graph.
TIMED = "perturbation", "temporal", "evolving", "sequences", "streams"
OWN_DATA = "text", "topics", "relations", "typed", "cascades", "anomalies", *TIMED

_LARGE_GAP = 1.5


def row(*cells: Any) -> None:
    """Print a line of a table."""
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*cells: str) -> None:
    """Start a table."""
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def beside(ours: Any, published: Any) -> list[str]:
    """Our scores in percent, each with the published one in brackets. A large gap is bold."""
    cells = []
    for mine, theirs in zip(100 * np.ravel(ours), published, strict=True):
        mark = "**" * (theirs is not None and bool(abs(mine - theirs) > _LARGE_GAP))
        cells.append(f"{mark}{mine:.1f}{mark}" + f" ({theirs})" * (theirs is not None))
    return cells


def spread(runs: Any) -> str:
    """The mean and the standard deviation, in percent."""
    return f"{100 * np.mean(runs):.1f} ± {100 * np.std(runs):.1f}"


def micro_f1(vectors: Any, labels: Any, **protocol: Any) -> float:
    """In percent. By default with 10% of the labels, on the same 10 splits for everyone."""
    return 100 * float(evaluate.node_classification(KEY, vectors, labels, **protocol).micro_f1)


def one_split(labels: Any, train_ratio: float) -> tuple[np.ndarray, ...]:
    """Training and test rows. The training rows of a lower ratio are among those of a higher."""
    split = evaluate.split_nodes(KEY, labels, train_ratio=train_ratio, num_splits=1)
    return tuple(np.asarray(rows[0]) for rows in split)


def source(text: str) -> None:
    """Say where the figures in brackets come from."""
    print(f"\nIn brackets: {text}", flush=True)


def save(figure: Any, path: Path) -> None:
    """Write a figure, and say where."""
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=130, bbox_inches="tight")
    print(f"\nSaved {path}", flush=True)
