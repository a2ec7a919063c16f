"""GraphML, GEXF and GML, whose nodes and edges carry named attributes. NetworkX parses them."""

import dataclasses
import io
import re
import warnings
from typing import Any

import networkx as nx

from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_floats
from jaxnre.graph import Graph, from_edges
from jaxnre.io.files import decode, parsing
from jaxnre.io.header import named_weight
from jaxnre.io.options import Options

KINDS = {"graphml": "GraphML", "gexf": "GEXF", "gml": "GML"}


def parse(name: str, data: bytes, kind: str, encoding: str) -> Any:
    """A NetworkX graph with its ids as text, and the file's default attributes filled in."""
    require_floats(10 * len(data), f"Parsing {name}", "Export it as a list of edges")
    with parsing(name, KINDS[kind]), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about attributes that have no type
        if kind == "gml":
            network = _parse_gml(decode(name, data, encoding))
        else:
            network = {"graphml": nx.read_graphml, "gexf": nx.read_gexf}[kind](io.BytesIO(data))
    for kind, items in ("node", network.nodes(data=True)), ("edge", network.edges(data=True)):
        if defaults := network.graph.get(f"{kind}_default"):
            for *_, attributes in items:
                attributes |= defaults | attributes
    return network


def _parse_gml(text: str) -> Any:
    """Nodes go by their labels if all have distinct ones, else by their numbers."""
    # Published files repeat edges without saying so.
    text = re.sub(r"^\s*graph\s*\[", "graph [ multigraph 1 ", text, count=1, flags=re.M)
    network = nx.parse_gml(text, label=None)
    labels = {node: str(label) for node, label in network.nodes(data="label") if label is not None}
    return nx.relabel_nodes(network, labels if len({*labels.values()}) == len(network) else str)


def graph_from_network(name: str, network: Any, kind: str, options: Options) -> Graph:
    """An edge that lacks the attribute of weights has weight 1."""
    edges = list(network.edges(data=True))
    names = list(dict.fromkeys(key for *_, attributes in edges for key in attributes))
    weight = named_weight(name, names, options.weight)
    if options.weight and weight is None:
        raise InputError(f"Name the weights of {name} as `weight`: {', '.join(names) or 'none'}.")
    sources, targets = [edge[0] for edge in edges], [edge[1] for edge in edges]
    weights = None if weight is None else [edge[2].get(names[weight], 1) for edge in edges]
    if options.directed and not network.is_directed():
        raise InputError(f"{name} declares its edges undirected. Leave `directed` out.")
    directed = network.is_directed() and options.directed is not False
    graph = from_edges(
        sources, targets, weights, ids=network.nodes, directed=directed, merge=options.merge
    )
    weighed = "no weights" if weight is None else f"weights from {names[weight]}"
    return dataclasses.replace(graph, notes=(KINDS[kind], weighed))
