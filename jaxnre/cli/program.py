"""The `jaxnre` program: its commands, its compile cache, and how it ends."""

import argparse
import gc
import importlib.metadata
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import jax
import platformdirs

from jaxnre.base.errors import InputError, JaxnreError
from jaxnre.cli import demo, embed, evaluate, extend, forecast, infer, info, nearest
from jaxnre.cli.settings import Chosen, chosen_method
from jaxnre.cli.terminal import say
from jaxnre.methods import ALL_METHODS, METHODS


def main() -> int:
    """Run the program as a process of its own."""
    gc.freeze()  # what the imports made stays, so no collection need go through it
    _use_compile_cache()
    warnings.showwarning = lambda message, *_: say(f"warning: {message}")
    try:
        return run(sys.argv[1:])
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os._exit(141)  # a normal exit would fail again, flushing the same pipe


def run(arguments: Sequence[str]) -> int:
    """Carry out a command line, and return its exit status."""
    try:
        parser = _parser(chosen_method(arguments))
        options, unknown = parser.parse_known_args(arguments)
        if unknown:
            method = "".join(
                f" --{x} {vars(options)[x]}" for x in ("method", "base") if x in options
            )
            raise JaxnreError(
                f"{' '.join(unknown)} is not among the options. "
                f"List them with `jaxnre {options.command}{method} --help`."
            )
        options.run(options)
        sys.stdout.flush()
    except JaxnreError as error:
        say(f"jaxnre: error: {error}")
        return 1
    except (MemoryError, jax.errors.JaxRuntimeError) as error:
        if not isinstance(error, MemoryError) and "RESOURCE_EXHAUSTED" not in str(error):
            raise
        say("jaxnre: error: out of memory. Lower --dim, or use a smaller graph.")
        return 1
    return 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _parser(method: Chosen) -> argparse.ArgumentParser:
    parser = _Parser(prog="jaxnre", description="Turn networks into vectors.")
    parser.add_argument("--version", action="version", version=importlib.metadata.version("jaxnre"))
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    embed.configure(command("embed", "Embed the nodes of a graph, and save the vectors."), method)
    evaluate.configure(command("evaluate", "Score saved vectors, or a method on a graph."), method)
    text = "Score a method on the later part of a timed edge list, beside EdgeBank."
    forecast.configure(command("forecast", text), method)
    extend.configure(command("extend", "Add vectors for new nodes, and keep the old ones."))
    infer.configure(
        command("infer", "Apply a fitted model to new nodes, texts, edges or cascades.")
    )
    info.configure(command("info", "Describe a graph or saved vectors, and how it was read."))
    nearest.configure(command("nearest", "List the nodes whose saved vectors are nearest to one."))
    demo.configure(command("demo", "Embed a labelled graph, and score the vectors."), method)
    command("methods", "List the methods.").set_defaults(run=_list_methods)
    return parser


def _list_methods(_: argparse.Namespace) -> None:
    width = max(map(len, ALL_METHODS))
    for name, entry in ALL_METHODS.items():
        paper = "" if entry.field("Paper").startswith("None") else f" {entry.field('Paper')}."
        text = f"{entry.summary}{paper}{'' if name in METHODS else ' In Python only.'}"
        print(f"{name:{width}}  {text.replace('`', '')}")


def _use_compile_cache() -> None:
    """Keep compiled code between runs. JAX's own variables can move the cache or turn it off."""
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        folder = platformdirs.user_cache_path("jaxnre") / "compiled"
        jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
