# /// script
# requires-python = "==3.11.*"
# dependencies = [
#     "ensmallen==0.8.98",  # the two later builds crash on a CPU without AVX-512
#     "eon==2.0",
#     "gensim==4.4.0",
#     "nodevectors==0.1.23",
#     "numpy<2",
#     "orca-graphlets==0.1.4",
#     "pandas",
#     "pecanpy==2.0.9",
#     "pycleora==3.2.1",
#     "scikit-learn",
#     "scikit-network==0.33.5",
# ]
# ///
"""The peers' side of the benchmark. PecanPy needs NumPy 1, so this has its own environment."""

import os
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import dense
import numpy as np
import scipy.sparse
from scipy.sparse.linalg import eigsh
from worker import features_in, serve

Run = Callable[[int], Any]


def pecanpy(
    adjacency: Any, num_walks: int = 10, walk_length: int = 80, p: float = 1, q: float = 1
) -> Run:
    """PecanPy's walks in its fastest exact mode for the job, then gensim's skip-gram."""
    from pecanpy import pecanpy as modes

    uniform = p == q == 1 and np.all(adjacency.data == 1)

    def run(seed: int) -> Any:
        mode = modes.FirstOrderUnweighted if uniform else modes.SparseOTF
        graph = mode(p=p, q=q, workers=os.cpu_count(), random_state=seed)
        graph.set_node_ids([str(row) for row in range(adjacency.shape[0])])
        graph.indptr, graph.indices = adjacency.indptr.astype("u4"), adjacency.indices.astype("u4")
        graph.data = adjacency.data
        # PecanPy counts steps, not nodes.
        return graph.embed(128, num_walks, walk_length - 1, window_size=10, epochs=1)

    return run


def _grape_graph(adjacency: Any) -> Any:
    from ensmallen import Graph

    with tempfile.NamedTemporaryFile("w", suffix=".tsv") as file:
        np.savetxt(file.name, np.transpose(scipy.sparse.triu(adjacency).nonzero()), "%d", "\t")
        graph = Graph.from_csv(
            edge_path=file.name,
            directed=False,
            edge_list_header=False,
            sources_column_number=0,
            destinations_column_number=1,
            verbose=False,
        )
    graph.enable(vector_sources=True)
    return graph


def grape_walks(adjacency: Any, p: float = 1, q: float = 1) -> Run:
    """Ten walks of 80 from every node. They are exact only with the neighbour cap lifted."""
    graph = _grape_graph(adjacency)
    return lambda seed: graph.complete_walks(
        walk_length=80,
        iterations=10,
        return_weight=1 / p,
        explore_weight=1 / q,
        max_neighbours=int(np.diff(adjacency.indptr).max()) + 1,
        random_state=seed,
    )


def _by_row(vectors: Any, names: Any, num_nodes: int) -> Any:
    """A peer's vectors in the matrix's order. Isolated nodes, which it never saw, get zeros."""
    result = np.zeros((num_nodes, vectors.shape[1]), np.float32)
    result[names] = vectors
    return result


def grape(adjacency: Any, model: str, **settings: Any) -> Run:
    """One of GRAPE's embedding models."""
    from ensmallen import models

    graph = _grape_graph(adjacency)
    names = np.array(graph.get_node_names(), int)

    def run(seed: int) -> Any:
        fitted = getattr(models, model)(embedding_size=128, verbose=False, **settings)
        vectors = fitted.fit_transform(graph)
        vectors = vectors[0] if isinstance(vectors, list) else vectors
        return _by_row(vectors.T if len(vectors) == 128 else vectors, names, adjacency.shape[0])

    return run


def cleora(adjacency: Any, **settings: Any) -> Run:
    """pycleora, on a graph that it has built beforehand."""
    import pycleora

    lines = map("{} {}".format, *scipy.sparse.triu(adjacency).nonzero())
    graph = pycleora.SparseMatrix.from_iterator(lines, "complex::reflexive::node")
    names = np.array(graph.entity_ids, int)
    return lambda seed: _by_row(
        pycleora.embed(graph, 128, seed=seed, **settings), names, adjacency.shape[0]
    )


def prone(adjacency: Any) -> Run:
    """ProNE, as nodevectors has it."""
    from nodevectors import ProNE

    return lambda seed: ProNE(128, verbose=False).fit_transform(adjacency).astype(np.float32)


def sknetwork(adjacency: Any, model: str, **settings: Any) -> Run:
    """One of scikit-network's embedding models."""
    from sknetwork import embedding

    return lambda seed: np.float32(getattr(embedding, model)(**settings).fit_transform(adjacency))


def pytorch_geometric(adjacency: Any) -> Run:
    """One epoch of its `Node2Vec` on ten walks of 80 from every node, on a GPU if there is one."""
    import torch
    from torch_geometric.nn import Node2Vec

    device = "cuda" if torch.cuda.is_available() else "cpu"
    edges = torch.as_tensor(np.array(adjacency.nonzero(), np.int64))

    def run(seed: int) -> Any:
        torch.manual_seed(seed)
        sizes = {"walk_length": 80, "context_size": 10, "walks_per_node": 10}
        model = Node2Vec(edges, 128, num_nodes=adjacency.shape[0], sparse=True, **sizes).to(device)
        optimizer = torch.optim.SparseAdam(model.parameters(), lr=0.01)
        for walks in model.loader(batch_size=128, shuffle=True):
            optimizer.zero_grad()
            model.loss(*(rows.to(device) for rows in walks)).backward()
            optimizer.step()
        return model().detach().cpu().numpy()

    return run


def _factor(matrix: Any, seed: int, power_iterations: int = 5) -> Any:
    from sklearn.utils.extmath import randomized_svd

    left, values, _ = randomized_svd(matrix, 128, n_iter=power_iterations, random_state=seed)
    return left * np.sqrt(values)


def _netmf(adjacency: Any, windows: Sequence[int], seed: int) -> Iterator[Any]:
    """The paper's route for large windows, with 256 eigenpairs. Dense work is in float32."""
    degrees = np.asarray(adjacency.sum(axis=1), np.float64).ravel()
    scale = scipy.sparse.diags(degrees**-0.5)
    values, vectors = eigsh(scale @ adjacency @ scale, 256, which="LA")
    for window in windows:
        means = np.mean([values**k for k in range(1, window + 1)], axis=0).clip(0)
        half = (scale @ vectors * np.sqrt(means * degrees.sum())).astype(np.float32)
        matrix = half @ half.T
        yield _factor(np.log(np.maximum(matrix, 1, out=matrix), out=matrix), seed)


def _grarep(adjacency: Any, orders: Sequence[int], seed: int) -> Iterator[Any]:
    """Dense powers by sparse products, in float32."""
    from sklearn.preprocessing import normalize

    step, n = normalize(adjacency, "l1"), adjacency.shape[0]
    power, scales = np.eye(n, dtype=np.float32), []
    for order in range(1, max(orders) + 1):
        power = step @ power
        matrix = power * (n / power.sum(axis=0))
        np.log(np.maximum(matrix, 1, out=matrix), out=matrix)
        scales.append(normalize(_factor(matrix, seed)))
        if order in orders:
            yield np.hstack(scales)


def _arope(adjacency: Any, orders: Sequence[int], seed: int) -> Iterator[Any]:
    """Weights that fall by 0.01 an order, from 128 eigenpairs at each end of the spectrum."""
    values, vectors = eigsh(adjacency.astype(np.float64), 256, which="BE")
    for order in orders:
        mapped = np.abs(sum(0.01**k * values ** (k + 1) for k in range(order)))
        chosen = np.argsort(-mapped)[:128]
        yield vectors[:, chosen] * np.sqrt(mapped[chosen])


def netmf(adjacency: Any, window: int = 10) -> Run:
    """One window."""
    import sklearn.utils.extmath  # noqa: F401  (imports are not timed)

    return lambda seed: next(_netmf(adjacency, [window], seed))


def grarep(adjacency: Any, order: int = 6) -> Run:
    """One order."""
    import sklearn.preprocessing  # noqa: F401

    return lambda seed: next(_grarep(adjacency, [order], seed))


def sweep(adjacency: Any, path: str, name: str, shared: bool) -> Run:
    """Micro-F1 at orders 1 to 8: a call for each or, if `shared`, one call that does all."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import f1_score
    from sklearn.multiclass import OneVsRestClassifier

    warnings.filterwarnings("ignore", "Label not")  # a rare class that a split's training lacks
    labels, method = np.load(path), {"netmf": _netmf, "grarep": _grarep, "arope": _arope}[name]

    def score(vectors: Any, rows: Any) -> float:
        train, test = np.split(rows, [len(rows) // 10])
        model = OneVsRestClassifier(LogisticRegression(solver="liblinear"))
        scores = model.fit(vectors[train], labels[train]).predict_proba(vectors[test])
        ranks = np.argsort(np.argsort(-scores))
        return f1_score(labels[test], ranks < labels[test].sum(axis=1)[:, None], average="micro")

    def run(seed: int) -> Any:
        rng, calls = np.random.default_rng(seed), np.split(np.arange(1, 9), 1 if shared else 8)
        splits = [rng.permutation(len(labels)) for _ in range(5)]
        fits = (vectors for orders in calls for vectors in method(adjacency, orders, seed))
        return [np.mean([score(vectors, rows) for rows in splits]) for vectors in fits]

    return run


def read(adjacency: Any, path: str) -> Run:
    """`pandas.read_csv`, told the layout, then ids to rows and a symmetric SciPy matrix."""
    import pandas

    def run(seed: int) -> Any:
        table = pandas.read_csv(path, sep="\t", header=None)
        rows, ids = pandas.factorize(pandas.concat([table[0], table[1]]))
        weights = table[2] if 2 in table else np.ones(len(table), np.float32)
        matrix = scipy.sparse.csr_array((weights, np.split(rows, 2)), (len(ids), len(ids)))
        return len(ids), (matrix + matrix.T).nnz

    return run


def eigenpairs(adjacency: Any, dtype: str = "float64", tolerance: float = 0) -> Run:
    """ARPACK's 128 eigenvalues of largest magnitude, with their vectors."""
    matrix = adjacency.astype(dtype)
    return lambda seed: eigsh(matrix, 128, tol=tolerance)[0]


def outbreaks(adjacency: Any, count: int = 64, sources: int = 64, rate: float = 0.1) -> Run:
    """EoN's `fast_SIR` from the first nodes in turn: a line of infection times for each run."""
    import EoN
    import networkx

    graph = networkx.from_scipy_sparse_array(adjacency)

    def run(seed: int) -> Any:
        rng = np.random.default_rng(seed)
        runs = [
            EoN.fast_SIR(graph, rate, 1.0, initial_infecteds=[k % sources], rng=rng)
            for k in range(count)
        ]
        times = np.full((count, len(graph)), np.inf)
        for row, (moments, susceptible, *_) in zip(times, runs, strict=True):
            infections = np.append(0, moments[1:][np.diff(susceptible) < 0])
            row[: len(infections)] = infections
        return times

    return run


def graphlets(adjacency: Any) -> Run:
    """`orca-graphlets`, a Python port that is many times slower than ORCA itself."""
    from orca import orca_nodes

    edges = np.transpose(scipy.sparse.triu(adjacency, 1).nonzero())
    return lambda seed: orca_nodes(edges, adjacency.shape[0], graphlet_size=5)


def dense_tadw(adjacency: Any, path: str) -> Run:
    """TADW with a dense M and a full SVD of the text, scaled as jaxnre's."""
    matrix, words = adjacency.toarray(), features_in(np.load(path)).toarray()

    def run(seed: int) -> Any:
        start = np.random.default_rng(seed).uniform(-1, 1, (80, 200)).astype("f4") / 200**0.5
        return dense.tadw_vectors(matrix, words, start) * 2 * (len(matrix) / 160) ** 0.5

    return run


def dense_mnmf(adjacency: Any, path: str) -> Run:
    """M-NMF with a dense S and a dense modularity matrix, at jaxnre's weights and scale."""
    matrix, n, unit = adjacency.toarray(), adjacency.shape[0], float(adjacency.sum() + 1) / 10

    def run(seed: int) -> Any:
        rng, shapes = np.random.default_rng(seed), [(n, 100), (n, 100), (10, 100), (n, 10)]
        start = [rng.random(shape, np.float32) for shape in shapes]
        basis, vectors, *_ = dense.mnmf_factors(matrix, start, (unit, n / 10, unit), 200)
        return 2 * dense.unit(vectors * np.linalg.norm(basis, axis=0), 1)

    return run


if __name__ == "__main__":
    serve(globals())
