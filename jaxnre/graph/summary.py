"""What a graph or an embedding shows of itself, in a notebook and in `jaxnre info`."""

import html
from typing import Any

import numpy as np
lazy from scipy.sparse.csgraph import connected_components


def graph_facts(graph: Any) -> dict[str, str]:
    """A graph's size, shape and origin. This takes time linear in the arcs."""
    matrix = graph.to_scipy()
    degrees = np.diff(matrix.indptr)
    count, components = connected_components(matrix, directed=False)
    isolated = np.sum(degrees + np.bincount(matrix.indices, minlength=len(degrees)) == 0)
    loops = np.count_nonzero(matrix.diagonal())
    facts = {
        "nodes": f"{graph.num_nodes:,}, {isolated:,} isolated; ids {graph.ids!r}",
        "edges": f"{graph.num_edges:,}, {'' if graph.directed else 'un'}directed, {loops:,} loops",
        "out-degree" if graph.directed else "degree": _spread(degrees),
        "weights": _spread(matrix.data) if graph.weighted and matrix.nnz else "none",
        "components": f"{count:,}, the largest of {np.bincount(components).max():,} nodes",
    }
    facts |= {name: f"{count:,}" for name, count in side_counts(graph).items()}
    return facts | ({"read as": "; ".join(graph.notes)} if graph.notes else {})


def side_counts(graph: Any) -> dict[str, int]:
    """How much a graph has of each thing besides its edges."""
    counts = {
        "features": None if graph.features is None else graph.features.shape[-1],
        "distinct words": graph.texts and len(graph.texts.vocabulary),
        "types": graph.types and len(graph.types.names),
        "edge labels": graph.edge_labels and len(graph.edge_labels.names),
    }
    return {name: count for name, count in counts.items() if count}


def embedding_facts(embedding: Any) -> dict[str, str]:
    """An embedding's shape, size and origin."""
    vectors = np.asarray(embedding.vectors)
    settings = {k: v for k, v in embedding.settings.items() if v is not None}
    with np.printoptions(threshold=8, precision=4):
        listed = ", ".join(f"{name}={value!s:.200}" for name, value in settings.items())
    facts = {
        "vectors": " x ".join(f"{size:,}" for size in vectors.shape),
        "ids": repr(embedding.ids),
        "length": _spread(np.linalg.norm(vectors, axis=-1)),
        "method": embedding.method,
        "settings": listed,
        "scales": " + ".join(map(str, embedding.scale_widths)),
        "status": "failed: see `check()`" * bool(np.any(embedding.status)),
    }
    if embedding.losses is not None and np.ndim(embedding.losses) == 1:
        losses = np.asarray(embedding.losses)
        last = losses[np.isfinite(losses).cumsum().argmax()]  # training may have stopped early
        facts["loss"] = f"from {losses[0]:.3g} to {last:.3g}"
    return {name: fact for name, fact in facts.items() if fact}


def _spread(values: np.ndarray) -> str:
    return f"{values.min():,.4g} to {values.max():,.6g}, median {np.median(values):,.4g}"


def as_html(title: str, facts: dict[str, str]) -> str:
    """A small table. The facts hold the user's text, so they are escaped."""
    cell = '<td style="text-align: left">{}</td>'
    rows = (f"<tr><th>{name}</th>{cell.format(html.escape(x))}</tr>" for name, x in facts.items())
    # The classes keep a notebook from reading dollar signs in ids as mathematics.
    table = f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'
    return f"<b>{title}</b>{table}"
