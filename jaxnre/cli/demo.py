"""`jaxnre demo`."""

import argparse
import time

import numpy as np

from jaxnre import datasets
from jaxnre.base.errors import InputError
from jaxnre.cli.running import key_of, prepare
from jaxnre.cli.settings import Chosen, add_method_options
from jaxnre.cli.streams import TIMED
from jaxnre.cli.terminal import scoring
from jaxnre.evaluate import node_classification
from jaxnre.graph import block_model
from jaxnre.methods import METHODS


def configure(parser: argparse.ArgumentParser, method: Chosen) -> None:
    """Declare the command's options."""
    parser.set_defaults(run=_run)
    parser.add_argument(
        "--dataset",
        metavar="NAME",
        help=f"{', '.join(datasets.names())} (default: a generated graph, with no download)",
    )
    add_method_options(parser, method, labels=False)


def _run(options: argparse.Namespace) -> None:
    embed, key = prepare(options), key_of(options)
    if "labels" in METHODS[options.method].needs:
        raise InputError(f"{options.method} learns from labels. Score it with `jaxnre evaluate`.")
    if METHODS[options.method].takes == "cascades":
        raise InputError(f"{options.method} learns from cascades. Give `jaxnre embed` a log.")
    if METHODS[options.method].takes in TIMED:
        raise InputError(f"{options.method} learns from timed edges. Try `jaxnre forecast`.")
    if options.dataset:
        graph, labels = datasets.load(options.dataset)
    else:
        graph, labels = block_model(key, 3000, mixing=0.5)
    print(f"{options.dataset or 'A block model with hubs'}: {graph}", flush=True)
    start = time.perf_counter()
    embedding = embed(graph)
    print(f"Embedded in {time.perf_counter() - start:.1f} s, compilation included", flush=True)
    noise = np.random.default_rng(options.seed).normal(size=embedding.vectors.shape)
    baseline = noise.astype(np.float32) / embedding.dim**0.5
    for name, vectors in (embedding.method, embedding.vectors), ("random vectors", baseline):
        with scoring():
            scores = node_classification(key, vectors, labels)
        print(f"{name}: {scores}", flush=True)
