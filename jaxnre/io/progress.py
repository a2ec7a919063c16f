"""The progress bar of a terminal or a notebook."""

import contextlib
import sys
import threading
from collections.abc import Iterator

lazy from tqdm import tqdm

from jaxnre.training import Progress

_DELAY = 2.0  # seconds; a quicker call shows nothing


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[Progress | None]:
    """If someone may be watching, show a clock, which becomes a bar once progress is reported."""
    if "ipykernel" not in sys.modules and not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    bar = tqdm(desc=title, bar_format="{desc}: {elapsed}", delay=_DELAY, miniters=0, leave=False)
    finished = threading.Event()

    def tick() -> None:
        while not finished.wait(0.5):
            bar.update(0)

    def report(done: int, total: int) -> None:
        bar.total, bar.bar_format = total, "{l_bar}{bar}| {elapsed}<{remaining}"
        bar.update(done - bar.n)

    clock = threading.Thread(target=tick, daemon=True)
    clock.start()
    try:
        yield report
    finally:
        finished.set()
        clock.join()
        bar.close()
