"""The options that say where results go."""

import argparse
import dataclasses
from pathlib import Path
from typing import Any

from jaxnre.base.errors import InputError
from jaxnre.cli.predictions import PREDICTIONS
from jaxnre.cli.streams import cut_settings
from jaxnre.graph import Embedding, Ids
from jaxnre.io.embeddings import check_destination
lazy from jaxnre.io.text_vectors import write_table


def add_outputs(
    parser: argparse.ArgumentParser, *, predictions: bool, required: bool = True
) -> None:
    """Add the file of vectors and, if asked, that of predictions."""
    parser.add_argument("-o", "--output", type=Path, required=required, help=".npz, .csv or .emb")
    if predictions:
        text = "write the classes, topics, scores or whatever else the method predicts to this .csv"
        parser.add_argument("--predictions", type=Path, metavar="FILE", help=text)


def check_outputs(options: argparse.Namespace, ids: Ids | None = None) -> None:
    """Raise now what saving would raise later."""
    if options.output:
        check_destination(options.output, ids)
    if path := getattr(options, "predictions", None):
        if path.suffix.lower() != ".csv" or path.resolve() == (
            options.output and options.output.resolve()
        ):
            raise InputError("--predictions must name a .csv file, and another than --output.")
        check_destination(path, ids)


def save_outputs(embedding: Embedding, data: Any, options: argparse.Namespace) -> None:
    """Write the vectors, then any predictions."""
    if embedding.parameters:  # for `jaxnre infer`
        named = dict(embedding.static_settings) | cut_settings(options)
        # The columns of a signal are times, and later ones have other names.
        if getattr(options, "feature_names", None) and embedding.method != "stgcn":
            named["feature_columns"] = tuple(options.feature_names)
        embedding = dataclasses.replace(embedding, static_settings=tuple(named.items()))
    if options.output:
        embedding.save(options.output)
    if path := getattr(options, "predictions", None):
        write_table(PREDICTIONS[embedding.method](embedding, data), path)
