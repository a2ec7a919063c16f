import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from scipy.sparse.csgraph import connected_components

import jaxnre as nre
from jaxnre.graph import components
from jaxnre.graph.compress import stable_order
from tests.graphs import KARATE, KEY, SMALL, dense, random_adjacency


@pytest.mark.parametrize("name", SMALL)
def test_conversions_keep_every_weight_feature_and_id(name):
    ids, features = [f"n{12 - k}" for k in range(12)], np.arange(24.0).reshape(12, 2)
    graph = nre.from_scipy(SMALL[name], features, ids=ids)
    assert graph.directed == name.startswith("directed")
    for copy in (
        graph,
        nre.from_networkx(graph.to_networkx(), features="features"),
        nre.from_jraph(graph.to_jraph(), ids=ids),
    ):
        np.testing.assert_allclose(dense(copy), SMALL[name], rtol=1e-6)
        np.testing.assert_array_equal(copy.features, features)
        assert (copy.ids, copy.directed) == (ids, graph.directed)


@pytest.mark.parametrize("name", SMALL)
def test_padding_and_reversal_match_the_matrix(name):
    adjacency, graph = SMALL[name], nre.from_scipy(SMALL[name]).pad(100)
    np.testing.assert_allclose(dense(graph.reverse()), adjacency.T, rtol=1e-6)
    np.testing.assert_allclose(dense(graph.reverse().reverse()), adjacency, rtol=1e-6)
    np.testing.assert_allclose(graph.degrees, adjacency.sum(axis=1), rtol=1e-6)
    both = adjacency + adjacency.T * graph.directed
    np.testing.assert_allclose(graph.total_degrees, both.sum(axis=1), rtol=1e-6)
    count = np.count_nonzero(adjacency if graph.directed else np.triu(adjacency))
    assert graph.num_edges == jax.jit(lambda g: g.num_edges)(graph) == count


def test_the_karate_club_is_the_one_in_networkx():
    theirs = nx.karate_club_graph()
    np.testing.assert_array_equal(dense(KARATE), nx.to_numpy_array(theirs, weight=None))
    officers = [club == "Officer" for _, club in theirs.nodes(data="club")]
    np.testing.assert_array_equal(nre.karate_club().labels, officers)


def test_ids_are_not_row_numbers():
    graph = nre.from_edges([(10, 500), (500, 9_000_000_000)])
    assert graph.ids == [10, 500, 9_000_000_000]
    assert graph.degrees.tolist() == [1, 2, 1]
    with pytest.raises(nre.UnknownIdError, match="Did you mean 500"):
        graph.ids.index("500")


def test_jit_returns_the_ids_of_the_graph_it_was_given():
    identity = jax.jit(lambda graph: graph)
    assert identity(nre.from_edges([("a", "b")])).ids == ["a", "b"]
    assert identity(nre.from_edges([("x", "y")])).ids == ["x", "y"]


@pytest.mark.parametrize(
    ("merge", "weight"), [(None, 3), ("sum", 3), ("mean", 1.5), ("max", 2), ("min", 1)]
)
def test_repeated_edges_merge_by_the_chosen_rule(merge, weight):
    edges = [("a", "b", 1), ("a", "b", 2), ("a", "c", 1), ("c", "c", 1)]
    graph = nre.from_edges(edges, merge=merge)
    np.testing.assert_array_equal(dense(graph), [[0, weight, 1], [weight, 0, 0], [1, 0, 1]])
    assert (graph.num_edges, graph.num_merged) == (3, 1)


def test_a_mirrored_list_does_not_double_its_weights():
    assert dense(nre.from_edges([("a", "b", 700), ("b", "a", 700)]))[0, 1] == 700


def test_weight_zero_drops_the_edge_and_keeps_its_nodes():
    graph = nre.from_edges([("a", "b", 0), ("a", "c", 1)])
    assert (graph.num_nodes, graph.num_edges) == (3, 1)


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf, 1e300])
def test_a_bad_weight_is_an_error_that_names_its_edge(weight):
    with pytest.raises(nre.InputError, match="from 'a' to 'b'"):
        nre.from_edges([("a", "c", 1), ("a", "b", weight)])
    with pytest.raises(nre.InputError, match="from 0 to 1"):
        nre.from_scipy(np.array([[0, weight], [1, 0]]))


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: nre.from_scipy(np.ones((2, 3))), "square"),
        (lambda: nre.from_edges([]), "no nodes"),
        (lambda: nre.from_edges([("a", "b")], ids=["a"]), "'b'"),
        (lambda: nre.from_edges([("a", "b")], ids=["a", "b", "a"]), "more than one"),
        (lambda: nre.from_edges([("a", "b")], features=np.eye(2)), "`ids`"),
        (lambda: nre.from_edges([(0, 1), (0, 1)], merge="error"), "more than once"),
        (lambda: nre.from_scipy(np.eye(2), np.eye(3)), "features"),
        (lambda: nre.ring(3).with_weights(np.arange(6.0)), "undirected"),
    ],
)
def test_bad_graphs_are_refused_with_the_cause(build, cause):
    with pytest.raises(nre.InputError, match=cause):
        build()


def test_the_callers_matrix_is_left_alone():
    matrix = scipy.sparse.csr_array(([1.0, 0.0, 2.0], [1, 0, 1], [0, 3, 3]), (2, 2))
    nre.from_scipy(matrix)
    assert (matrix.data.tolist(), matrix.indices.tolist()) == ([1, 0, 2], [1, 0, 1])


def test_a_graph_built_under_jit_adds_repeats_and_skips_padding():
    arcs = jnp.array([2, 0, -1, 0, 1]), jnp.array([0, 1, 2, 1, 2]), jnp.array([1.0, 2, 9, 3, 0])
    graph = jax.jit(nre.from_arcs, static_argnums=3)(*arcs, 3)
    np.testing.assert_array_equal(dense(graph), [[0, 5, 0], [0, 0, 0], [1, 0, 0]])
    np.testing.assert_array_equal(dense(graph.reverse()), dense(graph).T)


@pytest.mark.parametrize("seed", range(3))
def test_components_match_scipy(seed):
    adjacency = random_adjacency(200, 0.8, seed, directed=True)
    ours, (_, theirs) = (
        components(nre.from_scipy(adjacency).pad(300)),
        connected_components(adjacency),
    )
    np.testing.assert_array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


def test_the_block_model_has_its_blocks_and_hubs():
    graph, labels = nre.block_model(KEY, 5000, num_blocks=5, mean_degree=10, mixing=0.25)
    sources, targets, _ = graph.to_edges()
    assert np.bincount(labels).tolist() == [1000] * 5
    assert np.mean(labels[sources] != labels[targets]) == pytest.approx(0.25 * 0.8, abs=0.02)
    assert 9 < graph.degrees.mean() <= 10 < graph.degrees.max() / 20


def test_labels_are_joined_by_id():
    ids = nre.from_edges([("c", "a"), ("a", "b")]).ids
    assert nre.join_labels(ids, {"b": 0, "c": 1, "a": 2}).tolist() == [1, 2, 0]
    with pytest.raises(nre.UnknownIdError, match="'z'"):
        nre.join_labels(ids, {"z": 0})


def test_lookup_by_id_works_on_a_sweep_and_never_clamps():
    sweep = nre.Embedding(jnp.arange(12.0).reshape(2, 3, 2), ["a", "b", "c"])
    assert sweep["b"].tolist() == [[2, 3], [8, 9]]
    with pytest.raises(nre.UnknownIdError):
        sweep[3]


@pytest.mark.parametrize("top", [50, 2**62])
def test_the_packed_sort_is_a_stable_argsort(top):
    keys = top - np.random.default_rng(0).integers(0, 50, 1000)
    np.testing.assert_array_equal(stable_order(keys), np.argsort(keys, kind="stable"))
