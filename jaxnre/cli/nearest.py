"""`jaxnre nearest`."""

import argparse
from pathlib import Path

from jaxnre.cli.running import matched
from jaxnre.cli.terminal import visible
from jaxnre.graph import Ids
from jaxnre.io import load


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.set_defaults(run=_run)
    parser.add_argument("vectors", type=Path, help="saved vectors")
    parser.add_argument("id", help="of a node")
    parser.add_argument("-k", type=int, default=10, help="how many to list (default: 10)")
    parser.add_argument("--metric", choices=("cosine", "dot", "euclidean"), default="cosine")


def _run(options: argparse.Namespace) -> None:
    embedding = matched(load(options.vectors), Ids([options.id]))
    for node, score in embedding.nearest(options.id, options.k, options.metric):
        print(f"{visible(str(node))}\t{score:.4f}")
