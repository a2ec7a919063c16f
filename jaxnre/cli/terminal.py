"""Messages and progress bars. Both go to standard error."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator

from tqdm import tqdm

from jaxnre.training import Progress


def visible(text: str) -> str:
    """Text with any control characters from the user's files spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    """Print a line."""
    tqdm.write(visible(message), file=sys.stderr)


@contextlib.contextmanager
def working(title: str) -> Iterator[Progress]:
    """On a terminal, show a clock, which becomes a bar once progress is reported.

    Meanwhile Ctrl-C ends the process at once: Python would wait for compiled code to return.
    """
    bar = tqdm(desc=title, bar_format="{desc}: {elapsed}", disable=None, leave=False)
    finished = threading.Event()

    def tick() -> None:
        while not finished.wait(0.5):
            bar.refresh()

    def report(done: int, total: int) -> None:
        bar.total, bar.bar_format = total, "{l_bar}{bar}| {elapsed}<{remaining}"
        bar.update(done - bar.n)

    clock = threading.Thread(target=tick, daemon=True)
    clock.start()
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield report
    finally:
        signal.signal(signal.SIGINT, handler)
        finished.set()
        clock.join()
        bar.close()
