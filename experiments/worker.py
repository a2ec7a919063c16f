"""Time one contender on one job, in a process of its own. Both environments import this."""

import json
import resource
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

# Takes the adjacency matrix, prepares what is not timed, and gives the function of a seed that is.
Contender = Callable[..., Callable[[int], Any]]


def serve(contenders: dict[str, Contender]) -> None:
    """Carry out the request in the folder that the command line names, and answer there."""
    folder = Path(sys.argv[1])
    request = json.loads((folder / "request.json").read_text())
    adjacency = scipy.sparse.load_npz(folder / "graph.npz")
    run = contenders[request["contender"]](adjacency, **request["settings"])
    seconds = []
    signal.alarm(request["limit"] or 0)
    for seed in range(request["runs"]):
        start = time.perf_counter()
        result = run(seed)
        seconds.append(time.perf_counter() - start)
        if seed < request["results"]:
            np.save(folder / f"result{seed}.npy", result)
        del result
    (folder / "answer.json").write_text(json.dumps({"seconds": seconds, "peak": peak_bytes()}))


def features_in(given: Any) -> Any:
    """The sparse features in a job's file."""
    return scipy.sparse.csr_array(
        (given["data"], given["indices"], given["indptr"]), given["shape"]
    )


def peak_bytes() -> int:
    """The most memory that this process has held."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, getrusage would report the parent's peak if that is higher.
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
