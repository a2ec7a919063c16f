"""The methods for several graphs: multislice modularity, FMGE and MOANA."""

import itertools

import jax
import jraph
import networkx as nx
import numpy as np
import pytest

import jaxnre as nre
from jaxnre.evaluate import modularity, multislice_modularity
from jaxnre.methods.collections.moana import greedy_matches
from jaxnre.proximity.rotations import Multiresolution
from tests.graphs import KARATE, KEY, SMALL, dense, inverse, random_adjacency

RNG = np.random.default_rng(0)
slow = pytest.mark.slow


def test_multislice_modularity_by_hand():
    twice = [nre.from_edges([(0, 1), (2, 3)])] * 2
    shared, distinct = [[0, 0, 1, 1]] * 2, [[0, 0, 1, 1], [2, 2, 3, 3]]
    found = [multislice_modularity(twice, x, coupling=w) for x, w in ((distinct, 1), (shared, 0))]
    np.testing.assert_allclose(found, [1 / 4, 1 / 2], rtol=1e-6)


@slow
@pytest.mark.parametrize("ordered", [True, False])
def test_multislice_modularity_is_the_dense_sum_and_newmans_for_one_slice(ordered):
    slices, groups = (
        [random_adjacency(9, 4, 1), np.zeros((9, 9)), random_adjacency(9, 3)],
        RNG.integers(3, size=(3, 9)),
    )
    links = np.eye(3, k=1) + np.eye(3, k=-1) if ordered else 1 - np.eye(3)
    couplings = 0.5 * np.kron(links, np.eye(9))
    matrix = couplings + sum(
        np.kron(np.diag(np.eye(3)[k]), a - 1.3 * np.outer(a.sum(0), a.sum(0)) * inverse(a.sum()))
        for k, a in enumerate(slices)
    )
    expected = matrix[groups.ravel()[:, None] == groups.ravel()].sum() / (
        np.sum(slices) + couplings.sum()
    )
    graphs, settings = list(map(nre.from_scipy, slices)), {"resolution": 1.3, "coupling": 0.5}
    found = multislice_modularity(graphs, groups, ordered=ordered, **settings)
    np.testing.assert_allclose(found, expected, atol=1e-6)
    looped, groups = nre.from_scipy(SMALL["pieces"]), np.arange(12) // 5
    found = multislice_modularity([looped], [groups], ordered=ordered)
    np.testing.assert_allclose(found, modularity(looped, groups), atol=1e-6)


@slow
def test_multislice_is_as_good_as_louvain_and_coupling_decides_persistence():
    network = nx.from_numpy_array(dense(KARATE))
    theirs = nx.community.modularity(network, nx.community.louvain_communities(network, seed=0))
    assert nre.multislice(KEY, [KARATE]).modularity > theirs - 0.01
    cliques = [("abcd", "efgh"), ("hgf", "edcba")]
    slices = [nre.from_edges([e for x in s for e in itertools.combinations(x, 2)]) for s in cliques]
    found = jax.vmap(lambda w: nre.multislice(KEY, slices, coupling=w))(np.array([0.2, 50]))
    assert (found["e"][:, 0] == found["e"][:, 1]).tolist() == [False, True]
    assert np.all(found["a"][:, 0] == found["a"][:, 1])
    expected = multislice_modularity(slices, found.labels[0], coupling=0.2)
    np.testing.assert_allclose(found.modularity[0], expected, rtol=1e-5)


def attributed(adjacency, order):
    """A batch of one graph, renumbered, with a number and a symbol on every node and edge."""
    senders, receivers = np.nonzero(adjacency[order][:, order])
    weights = adjacency[order[senders], order[receivers]]
    nodes = {"size": np.sin(order), "kind": order % 3}
    edges = {"weight": np.where(weights < 1, 0, weights), "kind": weights.astype(int)}
    sizes = np.array([len(order)]), np.array([len(senders)])
    return jraph.GraphsTuple(nodes, edges, receivers, senders, None, *sizes)


def histograms(embedding):
    return dict(zip(["size", *sorted(embedding.parameters)], embedding.scales, strict=True))


def test_fmge_counts_a_path_by_hand():
    found = nre.fmge([nre.from_edges([(0, 1), (1, 2)]), nre.ring(4), nre.star(4)], num_bins=2)
    parts = {name: x.vectors for name, x in histograms(found).items()}
    np.testing.assert_array_equal(parts["size"], [[3, 2], [4, 4], [5, 4]])
    np.testing.assert_allclose(parts["node degree"], [[3, 0], [4, 0], [4, 1]], atol=1e-6)
    np.testing.assert_allclose(
        parts["edge resemblance in degree"], [[2, 0], [0, 4], [4, 0]], atol=1e-5
    )


@slow
def test_fmge_ignores_numbering_and_averages_over_pairs_of_edges():
    adjacency = SMALL["weighted"]
    batch = jraph.batch_np([attributed(adjacency, x) for x in (np.arange(12), RNG.permutation(12))])
    found = nre.fmge(batch, num_bins=3)
    np.testing.assert_allclose(*found.vectors, atol=1e-4)
    for name, part in list(histograms(found).items())[1:]:
        count = 12 if name.startswith("node") else np.count_nonzero(adjacency) / 2
        np.testing.assert_allclose(part.vectors.sum(axis=1), count, rtol=1e-5)
    rules = {
        "weight": lambda a, b: 1 if b < 1 else (a >= 1) * a / b,
        "kind": lambda a, b: int(a) == int(b),
    }
    for name, rule in rules.items():
        pairs = [itertools.combinations(np.sort(row[row > 0]), 2) for row in adjacency]
        means = [np.mean([rule(*x) for x in own] or [1]) for own in pairs]
        cuts = np.linspace(min(means), max(means), 6)
        expected = [np.interp(means, cuts, np.repeat(x, 2)).sum() for x in np.eye(3)]
        ours = histograms(found)[f"node resemblance in {name} 0"].vectors[0]
        np.testing.assert_allclose(ours, expected, atol=1e-3)
    again = jax.jit(lambda graphs, bins: nre.fmge(graphs, bins=bins))(batch, found.parameters)
    np.testing.assert_allclose(again.vectors, found.vectors, atol=1e-5)


def test_fmge_learns_its_bins_on_the_training_graphs_alone():
    found = nre.fmge([nre.star(2), nre.ring(4), nre.star(9)], train=[0, 1])
    assert found.parameters["node degree"][[0, -1]].tolist() == [1, 2]
    assert np.isfinite(
        nre.fmge([nre.star(11)]).vectors
    ).all()  # whose likenesses differ by rounding
    one_way = nre.from_edges([(0, 1)], directed=True).to_jraph()
    with pytest.raises(nre.InputError, match="both directions"):
        nre.fmge(one_way)


def test_a_graph_set_is_read_with_its_attributes(write, tmp_path):
    files = {
        "A": "4, 3\r\n1, 2\r\n2, 1\r\n3, 4\r\n\r\n",
        "graph_indicator": "1\n1\n2\n2\n3\n",
        "graph_labels": "\ufeff1\n-1\n1",
        "edge_labels": "7\n5\n5\n7\n",
        "node_attributes": "0.5, 1\n" * 5,
    }
    for name, text in files.items():
        write(text, f"toy_{name}.txt")
    graphs, labels = nre.read_graph_set(tmp_path)
    assert (graphs.n_node.tolist(), graphs.n_edge.tolist()) == ([2, 2, 1], [2, 2, 0])
    assert (labels.tolist(), graphs.edges["labels"].ravel().tolist()) == ([1, 0, 1], [5, 5, 7, 7])
    assert graphs.nodes["attributes"].shape == (5, 2)
    write("1\n2\n", "toy_node_labels.txt")
    with pytest.raises(nre.InputError, match="must have 5 rows"):
        nre.read_graph_set(tmp_path)
    write("1, 3\n", "toy_A.txt")
    with pytest.raises(nre.InputError, match="nodes of one graph"):
        nre.read_graph_set(tmp_path)


def normalised(adjacency):
    scales = inverse(adjacency.sum(axis=1), 0.5)
    return scales[:, None] * adjacency * scales


@slow
def test_moana_without_truncation_solves_the_kronecker_system():
    one, other, prior = SMALL["pieces"], random_adjacency(9, 4), RNG.random((9, 12))
    graphs = nre.from_scipy(one), nre.from_scipy(other)
    found = nre.moana(KEY, *graphs, prior=prior, consistency=0.7, num_levels=0)
    system = np.eye(108) - 0.7 * np.kron(normalised(other), normalised(one))
    expected = 0.3 * np.linalg.solve(system, prior.ravel())
    np.testing.assert_allclose(found.similarity.ravel(), expected, atol=1e-5)
    assert len(set(found.pairs().values())) == len(found.pairs()) == 9
    with pytest.raises(nre.ComputationError, match="not all zeros"):
        nre.moana(KEY, *graphs, prior=0 * prior, consistency=0.7, num_levels=0)


@slow
def test_rotations_are_orthogonal_and_exact_for_twin_nodes():
    matrix = np.kron(normalised(random_adjacency(7, 4)), np.ones((2, 2))).astype("f4")
    for size, levels in (14, 1), (13, 3):
        part = matrix[:size, :size]
        found = jax.jit(Multiresolution.of, static_argnums=2)(part, part.sum(axis=1), levels)
        basis = found.forward(jax.numpy.eye(size))
        np.testing.assert_allclose(found.backward(basis), np.eye(size), atol=1e-5)
        np.testing.assert_allclose(np.diag(basis @ part @ basis.T), found.values, atol=1e-5)
        if levels == 1:
            np.testing.assert_allclose(basis.T * found.values @ basis, part, atol=1e-5)


def test_matching_is_greedy():
    scores = RNG.normal(size=(7, 9)).astype("f4")
    expected = np.full(9, -1)
    for row, column in zip(*np.unravel_index(np.argsort(-scores, None), (7, 9)), strict=True):
        if expected[column] < 0 and row not in expected:
            expected[column] = row
    np.testing.assert_array_equal(jax.jit(greedy_matches)(KEY, scores), expected)


@slow
def test_moana_recovers_a_permutation_from_a_few_known_matches():
    adjacency, order = random_adjacency(80, 10), RNG.permutation(80)
    first = nre.from_scipy(adjacency)
    second = nre.from_scipy(adjacency[order][:, order], ids=[f"copy of {k}" for k in order])
    known = {k: f"copy of {k}" for k in range(30)}
    pairs = nre.moana(KEY, first, second, prior=known, num_levels=2).pairs()
    assert np.mean([pairs[k] == f"copy of {k}" for k in range(30, 80)]) > 0.8


@slow
@pytest.mark.parametrize("platform", ["tpu", "cuda"])
def test_they_export_for_accelerators(platform):
    batch = attributed(SMALL["weighted"], np.arange(12))
    bins = nre.fmge(batch).parameters

    def cores(key):
        found = nre.multislice(key, [KARATE] * 2), nre.moana(key, KARATE, KARATE, num_levels=1)
        return jax.tree.leaves(found), nre.fmge(batch, bins=bins).vectors

    exported = jax.export.export(jax.jit(cores), platforms=[platform])(KEY)
    assert "callback" not in exported.mlir_module()
