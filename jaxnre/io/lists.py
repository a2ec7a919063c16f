"""Adjacency lists, and Pajek files, whose sections are lists of several kinds."""

import dataclasses
import io
import re

import numpy as np
import polars as pl

from jaxnre.base.errors import InputError
from jaxnre.graph import Graph, Ids
from jaxnre.graph.edges import from_rows
from jaxnre.io.files import parsing
from jaxnre.io.numbering import number_ids
from jaxnre.io.options import Options, numbered_ids
from jaxnre.io.table import data_lines


def _fields(text: str, delimiter: str | None, comments: str) -> pl.DataFrame:
    """Each `line`, with its `fields` as a list. Quotes hold a field together."""
    between = rf"\s{pl.escape_regex(',;')}" if delimiter is None else pl.escape_regex(delimiter)
    between = r"\s" if delimiter == " " else between
    fields = pl.col("text").str.extract_all(rf'\s*"[^"]*"|[^{between}]+')
    unquoted = pl.element().str.strip_chars().str.replace(r'^"(.*)"$', "$1")
    return data_lines(text, comments)[1].select("line", fields=fields.list.eval(unquoted))


def _pairs(lines: pl.DataFrame) -> pl.DataFrame:
    """Each line's first field beside every later one, or beside null if there is none."""
    fields = pl.col("fields")
    pairs = lines.select("line", source=fields.list.first(), target=fields.list.slice(1))
    return pairs.explode("target", empty_as_null=True)


def read_adjacency_list(
    name: str, text: str, delimiter: str | None, comments: str, options: Options
) -> Graph:
    """Each line is a node, perhaps a colon, and the node's neighbours."""
    if "{" in text and re.search(r" \{('.*)?\}$", text, re.M):
        raise InputError(f"{name} holds NetworkX's attributes. Write it with `write_edgelist`.")
    text = re.sub(r"[ \t]#[ \t].*", "", text) if "#" in comments else text
    pairs = _pairs(_fields(text, delimiter, comments)[bool(options.header) :]).drop("line")
    if pairs.is_empty():
        raise InputError(f"{name} holds no nodes. Write a node and its neighbours on each line.")
    if options.weight:
        raise InputError("An adjacency list has no weights. Leave `weight` out.")
    if pairs["source"].str.ends_with(":").all():
        pairs = pairs.with_columns(pl.col("source").str.strip_suffix(":"))
    ids, rows = number_ids(pairs.with_columns(pl.col("target").replace([":", ""], None)))
    sources, targets = rows[:, rows[1] >= 0]
    graph = from_rows(
        sources, targets, None, ids, directed=bool(options.directed), merge=options.merge
    )
    return dataclasses.replace(graph, notes=("an adjacency list", "no weights"))


def read_pajek(name: str, text: str, options: Options) -> Graph:
    """Nodes go by their labels if all have distinct ones, else by their numbers.

    Beside `*Arcs`, each of the `*Edges` is an arc both ways.
    """
    if isinstance(options.weight, str):
        raise InputError("Pajek's weights have no name. Leave `weight` out, or make it false.")
    marks = list(re.finditer(r"^[ \t]*\*(\w+)(.*)", text, re.M))
    sections = [
        (mark[1].lower(), mark[2], "\n" * text.count("\n", 0, mark.end()) + text[mark.end() : end])
        for mark, end in zip(marks, [*(x.start() for x in marks[1:]), None], strict=False)
    ]
    vertices = [section for section in sections if section[0] == "vertices"]
    if len(vertices) != 1 or not (count := re.match(r"\s*(\d+)", vertices[0][1])):
        raise InputError(f"{name} needs one `*Vertices n` line. Save one network as a .net file.")
    ids = numbered_ids(name, int(count[1]))
    labels = _columns(_fields(vertices[0][2], " ", "%"), "number", "label").drop_nulls()
    if labels["label"].n_unique() == labels["number"].n_unique() == labels.height == len(ids):
        ids = labels["label"].gather(_rows(name, labels, "number", len(ids)).argsort()).to_list()

    parts = [(kind, _links(name, kind, body, len(ids))) for kind, _, body in sections]
    declared = [kind for kind, links in parts if links[0].size] or [kind for kind, _ in parts]
    has_arcs = bool({"arcs", "arcslist"} & set(declared)) or any(
        kind == "matrix" and _asymmetric(*links) for kind, links in parts
    )
    directed = has_arcs if options.directed is None else options.directed
    links = [part for _, part in parts]
    if directed and has_arcs:
        edges = [part for kind, part in parts if kind.startswith("edges")]
        links += [(v[u != v], u[u != v], weights[u != v]) for u, v, weights in edges]
    sources, targets, weights = map(np.concatenate, zip(*links, strict=True))
    weighted = options.weight is not False and np.any(weights != 1)
    graph = from_rows(
        sources,
        targets,
        weights if weighted else None,
        Ids(ids),
        directed=directed,
        merge=options.merge,
    )
    return dataclasses.replace(graph, notes=("Pajek",))


def _columns(lines: pl.DataFrame, *names: str) -> pl.DataFrame:
    fields = pl.col("fields").list
    return lines.select("line", **{x: fields.get(k, null_on_oob=True) for k, x in enumerate(names)})


def _rows(name: str, lines: pl.DataFrame, column: str, count: int) -> np.ndarray:
    numbers = lines[column].cast(pl.Int64, strict=False).fill_null(0)
    if (bad := ~numbers.is_between(1, count)).any():
        raise InputError(
            f"{name}, line {lines['line'].filter(bad)[0]}: expected the numbers of vertices, "
            f"from 1 to {count}. Correct it, or the `*Vertices` line."
        )
    return numbers.to_numpy() - 1


def _links(name: str, kind: str, body: str, count: int) -> tuple[np.ndarray, ...]:
    """The sources, the targets and the weights in one section."""
    if kind == "matrix":
        with parsing(name, "a Pajek matrix"):
            matrix = np.loadtxt(io.StringIO(body), comments="%").reshape(count, count)
        return *matrix.nonzero(), matrix[matrix != 0]
    lines = _fields(body if kind.startswith(("arcs", "edges")) else "", " ", "%")
    if kind.endswith("list"):
        lines = _pairs(lines).drop_nulls().with_columns(weight=pl.lit("1"))
    else:
        lines = _columns(lines, "source", "target", "weight")
    # A word in place of the weight starts the settings for drawing, such as `c Blue`.
    given = lines["weight"].fill_null("1").str.replace(r"^[a-zA-Z]{1,2}\d?$", "1")
    weights = given.cast(pl.Float64, strict=False)
    if weights.has_nulls():
        line = lines["line"].filter(weights.is_null())[0]
        raise InputError(f"{name}, line {line}: the weight is not a number. Write it like 0.5.")
    return *(_rows(name, lines, end, count) for end in ("source", "target")), weights.to_numpy()


def _asymmetric(sources: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> bool:
    arcs, turned = np.stack([sources, targets, weights]), np.stack([targets, sources, weights])
    return not np.array_equal(arcs, turned[:, np.lexsort((sources, targets))])
