"""The command line."""

from jaxnre.cli.program import main, run

__all__ = ["main", "run"]
