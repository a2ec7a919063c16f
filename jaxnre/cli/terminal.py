"""Messages, which go to standard error, and Ctrl-C."""

import contextlib
import signal
import sys
from collections.abc import Iterator

from tqdm import tqdm

from jaxnre.io.progress import progress_bar


def visible(text: str) -> str:
    """Text with any control characters from the user's files spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    """Print a line."""
    tqdm.write(visible(message), file=sys.stderr)


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Let Ctrl-C end the process at once: Python would first wait for compiled code to return."""
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


@contextlib.contextmanager
def scoring() -> Iterator[None]:
    """Show a clock while vectors are scored, and answer Ctrl-C at once."""
    with interruptible(), progress_bar("scoring"):
        yield
