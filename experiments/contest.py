"""Running a contender in a fresh process, and collecting what it made."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

import jaxnre as nre

_HERE = Path(__file__).parent
_COMMANDS = {
    "ours": [sys.executable, _HERE / "ours.py"],
    "peers": ["uv", "run", "--quiet", "--script", _HERE / "peers.py"],
    "installed": [sys.executable, _HERE / "peers.py"],  # a peer in jaxnre's own environment
    "geometric": [os.environ.get("GEOMETRIC_PYTHON", sys.executable), _HERE / "geometric.py"],
}
# The first two can hold a peer's BLAS back. The last would make a cold start of ours warm.
_UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "JAX_COMPILATION_CACHE_DIR")


class Contender(NamedTuple):
    """A function of `ours.py` or `peers.py`, with its settings. Run k has the seed k."""

    label: str
    side: str
    function: str
    settings: dict[str, Any]
    runs: int
    limit: int | None = None  # seconds, after which it is stopped


class Outcome(NamedTuple):
    """The time of each run, the process's peak memory, and the first few results."""

    seconds: list[float]
    peak_bytes: int
    results: list[np.ndarray]


def contend(contender: Contender, graph: nre.Graph, num_results: int = 3) -> Outcome:
    """Run a contender on a graph. Imports and building the graph are not timed.

    A contender that passes its limit has no times and no results.
    """
    request = {
        "contender": contender.function,
        "settings": contender.settings,
        "runs": contender.runs,
        "results": num_results,
        "limit": contender.limit,
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scipy.sparse.save_npz(
            folder / "graph.npz", scipy.sparse.csr_matrix(graph.to_scipy()), False
        )
        (folder / "request.json").write_text(json.dumps(request))
        command = [*_COMMANDS[contender.side], folder]
        variables = {key: value for key, value in os.environ.items() if key not in _UNSET}
        ended = subprocess.run(command, env=variables)
        if contender.limit and ended.returncode in (-signal.SIGALRM, 128 + signal.SIGALRM):
            return Outcome([], 0, [])
        ended.check_returncode()
        answer = json.loads((folder / "answer.json").read_text())
        results = [np.load(path) for path in sorted(folder.glob("result*.npy"))]
    return Outcome(answer["seconds"], answer["peak"], results)
