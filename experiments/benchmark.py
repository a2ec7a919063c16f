"""Time jaxnre beside its peers, each in a fresh process, and print a Markdown table.

Cold is the first call, compilation included. Warm is the median of the later calls. A ratio is the
row's best time over jaxnre's. Run nothing else meanwhile.
"""

import argparse
import statistics
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import polars as pl

import jaxnre as nre
from experiments.contest import Contender, contend
from experiments.scale import score_of_sample

Judge = Callable[[list[np.ndarray], nre.Dataset], str]


def micro_f1(results: list[np.ndarray], data: nre.Dataset) -> str:
    """The mean over the runs and over 10 splits with 10% of the labels, the same for everyone."""
    scores = nre.evaluate.node_classification(jax.random.key(0), np.stack(results), data.labels)
    return f"{100 * scores.micro_f1.mean():.2f}"


def sampled_f1(results: list[np.ndarray], data: nre.Dataset) -> str:
    """The first run, on one split of the first 200,000 nodes, which are in random order."""
    return f"{score_of_sample(results[0], data.labels):.2f}"


def last_value(results: list[np.ndarray], data: nre.Dataset) -> str:
    """The eigenvalue that is hardest to get."""
    return f"last value {np.abs(results[0]).min():.4f}"


def returns(results: list[np.ndarray], data: nre.Dataset) -> str:
    """The share of steps that turn back, which shows whether two samplers follow one law."""
    return f"{100 * np.mean(results[0][:, 2:] == results[0][:, :-2]):.2f}% turn back"


def infections(results: list[np.ndarray], data: nre.Dataset) -> str:
    """How many infections a run simulates, and when they happen on average."""
    times = np.concatenate([result[np.isfinite(result)] for result in results])
    return f"{len(times) // len(results):,} infections, mean time {times.mean():.3f}"


def checksum(results: list[np.ndarray], data: nre.Dataset) -> str:
    """Equal for equal counts."""
    return f"CRC {zlib.crc32(np.ascontiguousarray(results[0], np.int64).data):08x}"


def sizes(results: list[np.ndarray], data: nre.Dataset) -> str:
    """The nodes and the arcs that were read."""
    return "{:,} nodes, {:,} arcs".format(*results[0])


def by_order(results: list[np.ndarray], data: nre.Dataset) -> str:
    """A sweep's Micro-F1 at each order."""
    return " ".join(f"{100 * score:.1f}" for score in results[0])


class Job(NamedTuple):
    """jaxnre, then those that it is compared with."""

    contenders: list[Contender]
    judge: Judge | None = micro_f1
    load: Callable[[], nre.Dataset] = lambda: nre.datasets.load("blogcatalog")
    write: Callable[[Path, nre.Dataset], None] | None = (
        None  # a file, which contenders get as `path`
    )


def ours(function: str, runs: int = 3, **settings: Any) -> Contender:
    """A contender from `ours.py`."""
    return Contender("jaxnre", "ours", function, settings, runs)


def peer(label: str, function: str, runs: int = 1, **settings: Any) -> Contender:
    """A contender from `peers.py`."""
    return Contender(label, "peers", function, settings, runs)


def large(num_nodes: int, *contenders: Contender) -> Job:
    """A block model with hubs, with ten edges a node."""
    return Job(list(contenders), sampled_f1, lambda: nre.block_model(jax.random.key(0), num_nodes))


def once(name: str, **settings: Any) -> Contender:
    """One cold run of a method, under its own name."""
    return ours("method", 1, name=name, **settings)._replace(label=name)


def within(limit: int, label: str, function: str, **settings: Any) -> Contender:
    """A peer that is stopped after some seconds."""
    return peer(label, function, **settings)._replace(limit=limit)


def walks(p: float, q: float, peer_runs: int = 1) -> Job:
    """Ten walks of 80 from every node."""
    grape = peer("GRAPE", "grape_walks", peer_runs, p=p, q=q)
    return Job([ours("walks", 6, p=p, q=q), grape], returns)


def reading(prefix: str = "", weighted: bool = False) -> Job:
    """Ten million random edges among a million nodes, whose ids are numbers after a prefix."""

    def write(path: Path, data: nre.Dataset) -> None:
        rng = np.random.default_rng(0)
        table = pl.DataFrame(rng.integers(10**6, size=(10**7, 2))).select(
            (prefix + pl.all().cast(str)).name.keep()
        )
        if weighted:
            table = table.with_columns(weight=rng.integers(1, 1000, len(table)) / 100)
        table.write_csv(path, include_header=False, separator="\t")

    return Job([ours("read"), peer("pandas + SciPy", "read", 3)], sizes, nre.karate_club, write)


def sweep(name: str, *peers: Contender) -> Job:
    """Eight orders, each scored over 5 splits with 10% of the labels."""

    def write(path: Path, data: nre.Dataset) -> None:
        with path.open("wb") as file:
            np.save(file, data.labels)

    return Job([ours("sweep", 2, name=name), *peers], by_order, write=write)


def split_of(data: nre.Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The first 20 nodes of each class, which on Cora is the standard split, and all the others."""
    train = [np.flatnonzero(data.labels == k)[:20] for k in range(data.labels.max() + 1)]
    return np.concatenate(train), np.setdiff1d(np.flatnonzero(data.labels >= 0), train)


def accuracy(results: list[np.ndarray], data: nre.Dataset) -> str:
    """Of the predicted classes, on the nodes that are not for training."""
    hits = np.argmax(results, axis=-1) == data.labels
    return f"{100 * hits[..., split_of(data)[1]].mean():.1f}"


def attributed(dataset: str, judge: Judge, *contenders: Contender) -> Job:
    """A job whose contenders get the features, the labels and the training rows."""

    def write(path: Path, data: nre.Dataset) -> None:
        matrix = data.graph.features.to_scipy()
        parts = {name: getattr(matrix, name) for name in ("data", "indices", "indptr", "shape")}
        with path.open("wb") as file:
            np.savez(file, labels=data.labels, train=split_of(data)[0], **parts)

    return Job(list(contenders), judge, lambda: nre.datasets.load(dataset), write)


def network(dataset: str, name: str, num_epochs: int) -> Job:
    """The same epochs on both sides, with no validation."""
    same, runs = {"name": name, "num_epochs": num_epochs}, 3 if dataset == "cora" else 1
    theirs = [Contender("PyTorch Geometric", "geometric", "network", same, runs)]
    if name != "graphsage":  # whose loader needs dense rows
        tuned = same | {"sparse": True}
        theirs.append(Contender("the same, sparse features", "geometric", "network", tuned, runs))
    return attributed(dataset, accuracy, ours("attributed", **same), *theirs)


SCIPY, PECANPY = "SciPy + scikit-learn", "PecanPy + gensim"
SHORT_WALKS = {"num_walks": 1, "walk_length": 40}
JOBS = {
    "embed": Job([ours("method", 5, name="embed"), peer(PECANPY, "pecanpy")]),
    "netmf": Job([ours("method", name="netmf"), peer(SCIPY, "netmf")]),
    "grarep": Job([ours("method", name="grarep"), peer(SCIPY, "grarep")]),
    "eigenpairs": Job(
        [
            ours("eigenpairs", 6),
            peer("eigsh", "eigenpairs", 4),
            peer("eigsh, float32, 1e-4", "eigenpairs", 4, dtype="float32", tolerance=1e-4),
        ],
        last_value,
    ),
    "arope_sweep": Job(
        [
            ours("method", 6, name="arope"),
            ours("arope_sweep", 6, count=16)._replace(label="jaxnre, 16 weight vectors"),
        ],
        None,
    ),
    "walks": walks(1, 1, peer_runs=6),
    **{f"walks_{p}_{q}": walks(p, q) for p in (0.25, 4) for q in (0.25, 4)},
    "outbreaks": Job([ours("outbreaks", 4), peer("EoN", "outbreaks", 3)], infections),
    "cascades": Job([ours("cascades")], infections),
    "graphlets": Job(
        [ours("graphlets"), peer("orca-graphlets", "graphlets")],
        checksum,
        lambda: nre.datasets.load("airports_europe"),
    ),
    "tokens": Job(
        [
            ours("tokens", name="deepwalk"),
            ours("tokens", name="epirep")._replace(label="EpiRep"),
            ours("tokens", name="epirep", objective="skip_gram")._replace(
                label="EpiRep, skip-gram"
            ),
            ours("tokens", name="cl_walk")._replace(label="CL-Walk"),
            ours("tokens", name="cl_walk", guided=True)._replace(label="CL-Walk, guided"),
        ]
    ),
    "read": reading(),
    "read_weighted": reading(weighted=True),
    "read_names": reading("user_"),
    **{
        f"sweep_{name}": sweep(
            name,
            peer(SCIPY, "sweep", name=name, shared=False),
            peer("the same, sharing work among orders", "sweep", name=name, shared=True),
        )
        for name in ("netmf", "grarep", "arope")
    },
    "deepwalk": Job([ours("method", name="deepwalk"), peer(PECANPY, "pecanpy", 3)]),
    "deepwalk_200k": Job(
        [ours("method", 2, name="deepwalk", num_walks=2), peer(PECANPY, "pecanpy", num_walks=2)],
        load=lambda: nre.block_model(jax.random.key(0), 200_000),
    ),
    "deepwalk_1m": large(
        10**6, once("deepwalk", **SHORT_WALKS), peer(PECANPY, "pecanpy", **SHORT_WALKS)
    ),
    "embed_1m": large(
        10**6,
        ours("method", 2, name="embed"),
        peer("pycleora, 17 rounds", "cleora", num_iterations=17, whiten=False),
        peer("scikit-network, Louvain", "sknetwork", model="LouvainEmbedding"),
    ),
    "peers_1m": large(
        10**6,
        once("embed"),
        peer("pycleora", "cleora"),
        within(600, "ProNE", "prone"),
        within(90, "scikit-network, spectral", "sknetwork", model="Spectral", n_components=128),
        within(180, "GRAPE, LINE, 5 epochs", "grape", model="FirstOrderLINE", epochs=5),
    ),
    **{
        f"growth_{label}": large(
            num_nodes,
            once("embed"),
            once("netmf"),
            once("arope"),
            ours("neu", 1)._replace(label="neu"),
            once("deepwalk", **SHORT_WALKS),
            once("node2vec", p=0.5, q=2, **SHORT_WALKS),
            once("epirep", num_runs=4),
            once("line", samples_per_node=20),
        )
        for label, num_nodes in {"100k": 10**5, "1m": 10**6}.items()
    },
    **{
        f"{name}_{dataset}": network(dataset, name, num_epochs)
        for dataset, budgets in {"cora": (200, 200, 100), "flickr_attr": (100, 100, 10)}.items()
        for name, num_epochs in zip(("gcn", "gat", "graphsage"), budgets, strict=True)
    },
    "graphsage_cora_200": network("cora", "graphsage", 200),
    **{
        f"{name}_seeds": attributed(
            "cora",
            accuracy,
            ours("attributed", 2, name=name, num_epochs=200, seeds=10)._replace(label="10 by vmap"),
            ours("attributed", 10, name=name, num_epochs=200)._replace(label="one at a time"),
        )
        for name in ("gcn", "gat", "graphsage")
    },
    **{
        f"{name}_{dataset}": attributed(
            dataset,
            micro_f1,
            ours("attributed", name=name),
            Contender("dense NumPy, float32", "installed", f"dense_{name}", {}, 1),
        )
        for name in ("tadw", "mnmf")
        for dataset in ("cora", "blogcatalog_attr")
    },
    "grarep_100k": large(10**5, once("grarep")),
    "grarep_1m": large(10**6, once("grarep")),
    "roles_200k": large(200_000, once("spae", size=4), once("cl_walk", size=4, num_walks=2)),
}


def main() -> None:
    """Run the jobs that the command line names, or all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=", ".join(JOBS))
    names = parser.parse_args().jobs or list(JOBS)
    if unknown := set(names) - set(JOBS):
        parser.error(f"no such job: {', '.join(unknown)}. Choose from {', '.join(JOBS)}.")
    print("| Job | Tool | Cold s | Warm s | Peak MiB | Score | Ratio cold | Ratio warm |")
    print("|---" * 8 + "|")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            _run(name, JOBS[name], Path(folder) / "input.txt")


def _run(name: str, job: Job, path: Path) -> None:
    data, reference = job.load(), None
    if job.write:
        job.write(path, data)
    for contender in job.contenders:
        if job.write:
            contender = contender._replace(settings=contender.settings | {"path": str(path)})
        seconds, peak, results = contend(contender, data.graph, 3 if job.judge else 0)
        if not seconds:
            print(f"| {name} | {contender.label} | stopped at {contender.limit} |{' |' * 5}")
            continue
        cold, warm = seconds[0], statistics.median(seconds[1:] or seconds)
        ratios = [f"{min(cold, warm) / own:.2f}" for own in reference or ()] or ["", ""]
        reference = reference or (cold, warm)
        times = f"{cold:.2f}", f"{warm:.2f}" if seconds[1:] else ""
        score = job.judge(results, data) if job.judge else ""
        cells = name, contender.label, *times, f"{peak / 2**20:.0f}", score, *ratios
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
