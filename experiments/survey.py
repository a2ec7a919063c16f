"""Time everything with its defaults, on a small input and on one ten times as large.

Each job has a process of its own. Without `--shapes`, the jobs take the shapes in turn. Run nothing
else meanwhile.
"""

import argparse
import contextlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from typing import Any

import jax

from experiments.jobs import JOBS, command
from experiments.report import header, row
from experiments.shapes import SHAPES, Inputs
from experiments.worker import peak_bytes
from jaxnre import JaxnreError
from jaxnre.methods import METHODS

_COLUMNS = "Compiling s", "Cold s", "Warm s", "MiB"
_REPEATED_BELOW = 4  # seconds. A longer run is warm in its cold time less compiling.


def _clocked(run: Callable[[], Any], compilations: list[float]) -> tuple[float, float]:
    compilations.clear()
    start = time.perf_counter()
    jax.block_until_ready(run())
    return time.perf_counter() - start, sum(compilations)


def _measure(name: str, shape: str, results: Any) -> None:
    """Send the four figures of each size, and whether a second call compiled."""
    warnings.simplefilter("ignore")
    compilations: list[float] = []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, seconds, **_: compilations.extend([seconds] * ("backend_compile" in event))
    )
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for size in JOBS[name].size, 10 * JOBS[name].size:
            try:
                run = JOBS[name].prepare(Inputs(shape, size))
                cold, compiling = _clocked(run, compilations)
                slow = cold - compiling > _REPEATED_BELOW
                warm, again = (cold - compiling, 0) if slow else _clocked(run, compilations)
            except JaxnreError as error:
                results.send(str(error))
                return
            results.send((compiling, cold, warm, peak_bytes() / 2**20, again > 0))


def through_python(name: str, shape: str, limit: float) -> list[str]:
    """The cells of a job's row."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("spawn").Process(
        target=_measure, args=(name, shape, theirs)
    )
    process.start()
    theirs.close()
    found, notes = [], []
    while len(found) < 2 and not notes:
        try:
            answer = ours.recv() if ours.poll(limit) else f"stopped after {limit:g} s"
        except EOFError:
            answer = "crashed"
        (notes if isinstance(answer, str) else found).append(answer)
    process.join(0 if notes else 1)
    process.kill()
    notes += ["compiles for over 5 s"] * any(x[0] > 5 for x in found)
    notes += ["compiles again"] * any(x[4] for x in found)
    if len(found) == 2 and found[1][2] > max(15 * found[0][2], 1):
        notes.append(f"grows {found[1][2] / found[0][2]:.0f} times")
    cells = [
        f"{x:.{digits}f}" for size in found for x, digits in zip(size, (1, 1, 2, 0), strict=False)
    ]
    return [*cells, *[""] * (2 * len(_COLUMNS) - len(cells)), "; ".join(notes)]


def through_command(name: str, shape: str, limit: float) -> list[str]:
    """Whole runs of `jaxnre embed` on the small input: with no compiled code kept, and with it."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        words = [sys.executable, "-m", "jaxnre", *command(name, Inputs(shape, JOBS[name].size))]
        cells, settings = [], os.environ | {"JAX_COMPILATION_CACHE_DIR": f"{folder}/compiled"}
        for _ in range(2):
            start = time.perf_counter()
            try:
                done = subprocess.run(words, env=settings, capture_output=True, timeout=limit)
            except subprocess.TimeoutExpired:
                return ["", "", f"stopped after {limit:g} s"]
            cells.append(f"{time.perf_counter() - start:.1f}")
    return [*cells, done.stderr.decode().splitlines()[-1] if done.returncode else ""]


def main() -> None:
    """Print a row for each job and shape."""
    parser = argparse.ArgumentParser(prog="python -m experiments.survey", description=__doc__)
    parser.add_argument("names", nargs="*", help="jobs or groups; by default all")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES)
    parser.add_argument("--limit", type=float, default=120, help="seconds for each size")
    parser.add_argument("--cli", action="store_true", help="run the methods by the command line")
    options = parser.parse_args()
    if unknown := set(options.names) - {*JOBS, *(job.group for job in JOBS.values())}:
        parser.error(f"no such job or group: {min(unknown)}. Choose from {', '.join(JOBS)}.")
    sizes = [f"{size}: {x}" for size in ("Small", "Large") for x in _COLUMNS]
    header("Job", "Shape", *(("First s", "Second s") if options.cli else sizes), "Notes")
    for turn, (name, job) in enumerate(JOBS.items()):
        wanted = not options.names or {name, job.group} & set(options.names)
        if wanted and (name in METHODS or not options.cli):
            for shape in options.shapes or [list(SHAPES)[turn % len(SHAPES)]]:
                through = through_command if options.cli else through_python
                row(name, shape, *through(name, shape, options.limit))


if __name__ == "__main__":
    main()
