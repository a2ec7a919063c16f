import jax
import numpy as np
import pytest

import jaxnre as nre
from tests.graphs import KARATE, KEY


@pytest.mark.parametrize("method", [nre.deepwalk, nre.node2vec, nre.line, nre.walklets])
@pytest.mark.slow
def test_walk_methods_find_planted_blocks(method):
    graph, labels = nre.block_model(KEY, 400, num_blocks=4, mean_degree=12, mixing=0.15)
    assert nre.evaluate.node_classification(KEY, method(KEY, graph, dim=32), labels).micro_f1 > 0.9


def test_node2vec_without_bias_is_deepwalk():
    plain = nre.deepwalk(KEY, KARATE, dim=8).vectors
    np.testing.assert_allclose(nre.node2vec(KEY, KARATE, dim=8).vectors, plain, atol=1e-4)
    assert not np.allclose(nre.node2vec(KEY, KARATE, dim=8, q=0.25).vectors, plain, atol=0.01)


def test_rounds_give_the_bits_of_one_scan():
    def train(key, graph):
        return nre.deepwalk(key, graph, dim=8).vectors

    np.testing.assert_array_equal(jax.jit(train)(KEY, KARATE), train(KEY, KARATE))


def test_line_joins_two_orders_with_rows_of_length_one():
    graph = nre.from_edges([("a", "b"), ("b", "c")], ids=["z", "a", "b", "c"])
    first, second = nre.line(KEY, graph, dim=8).scales
    for scale in first, second:
        np.testing.assert_allclose(np.linalg.norm(scale.vectors, axis=1), [0, 1, 1, 1], atol=1e-5)
    assert second["a"] @ second["c"] > 0.9 > second["a"] @ second["b"]


@pytest.mark.slow
def test_walklets_scale_two_separates_the_sides_of_a_bipartite_graph():
    vectors = nre.walklets(KEY, nre.ring(6), dim=16, order=2, num_walks=50).scale(2).vectors
    cosines = np.asarray(nre.linalg.normalize(vectors) @ nre.linalg.normalize(vectors).T)
    same_side = (np.arange(6)[:, None] - np.arange(6)) % 2 == 0
    assert cosines[same_side].min() > cosines[~same_side].max() + 0.3
