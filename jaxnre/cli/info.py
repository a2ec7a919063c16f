"""`jaxnre info`."""

import argparse
from pathlib import Path

from jaxnre.cli.reading import add_reader_options, read
from jaxnre.cli.terminal import visible
from jaxnre.graph.summary import embedding_facts, graph_facts
from jaxnre.io import load
from jaxnre.io.embeddings import holds_vectors


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.set_defaults(run=_run)
    parser.add_argument("file", type=Path, help="a graph, or saved vectors")
    add_reader_options(parser)


def _run(options: argparse.Namespace) -> None:
    if holds_vectors(options.file):
        facts = embedding_facts(load(options.file))
    else:
        facts = graph_facts(read(options.file, options, quietly=True))
    for name, fact in facts.items():
        print(f"{name:{max(map(len, facts))}}  {visible(fact)}")
