import functools

import jax
import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import jaxnre as nre
from jaxnre import evaluate
from jaxnre.evaluate import links, ranking
from tests.graphs import KARATE, KEY, assert_law, clique, dense, random_adjacency
from tests.test_evaluate import liblinear

RNG = np.random.default_rng(0)
SPLIT = evaluate.split_edges(KEY, KARATE)
VECTORS = np.asarray(nre.embed(KEY, SPLIT.train, dim=6).vectors)


def test_a_ring_listed_both_ways_loses_its_test_edges_both_ways():
    edges = [(k, (k + 1) % 20) for k in range(20)]
    graph = nre.from_edges(edges + [(v, u) for u, v in edges])
    train, positives, negatives = evaluate.split_edges(KEY, graph, test_ratio=0.2)
    assert (len(positives), len(negatives), train.num_edges, train.ids) == (4, 4, 16, graph.ids)
    assert not dense(train)[tuple(positives.T)].any()
    assert not dense(train).T[tuple(positives.T)].any()
    scores = evaluate.score_links(
        KEY, np.ones((20, 3)), evaluate.EdgeSplit(train, positives, negatives)
    )
    assert (scores.auc, scores.ap) == (0.5, 0.5)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("degree", [4, 13])
def test_a_split_is_a_partition_with_true_negatives(directed, degree):
    adjacency = random_adjacency(15, degree, degree, directed=directed) + np.diag(np.arange(15) % 2)
    graph = nre.from_scipy(adjacency, np.eye(15))
    train, positives, negatives = evaluate.split_edges(KEY, graph, 0.4)
    tested = np.zeros((15, 15), bool)
    tested[tuple(positives.T)] = True
    np.testing.assert_allclose(dense(train), adjacency * ~(tested | tested.T), rtol=1e-6)
    assert train.num_edges + len(positives) == graph.num_edges
    assert (train.directed, train.features.shape) == (directed, (15, 15))
    assert not (adjacency + np.eye(15))[tuple(negatives.T)].any()
    free = np.sum(adjacency + np.eye(15) == 0) // (2 - directed)
    distinct = np.unique(negatives if directed else np.sort(negatives), axis=0)
    assert len(distinct) == len(negatives) == min(len(positives), free)


def test_test_edges_and_negatives_are_uniform():
    graph = nre.ring(6)
    splits = [evaluate.split_edges(jax.random.key(seed), graph) for seed in range(400)]
    for part, allowed in (1, dense(graph)), (2, clique(6) - dense(graph)):
        assert_law(np.vstack([split[part] for split in splits]) @ [6, 1], np.triu(allowed).ravel())


def test_a_bipartite_graphs_negatives_join_its_sides(read):
    graph = read("".join(f"{k % 3} {k}\n" for k in range(30)), bipartite=True)
    negatives = evaluate.split_edges(KEY, graph).negatives
    assert {(graph.ids[u][0], graph.ids[v][0]) for u, v in negatives} == {("l", "r")}
    assert not dense(graph)[tuple(negatives.T)].any()


def test_a_split_can_keep_the_graph_connected():
    split = evaluate.split_edges(KEY, KARATE, 0.55, keep_connected=True)
    assert nx.is_connected(split.train.to_networkx())
    assert len(split.positives) == 43
    with pytest.raises(nre.InputError, match="Only 1 of the 20"):
        evaluate.split_edges(KEY, nre.ring(20), keep_connected=True)
    with pytest.raises(nre.InputError, match="No unlinked pair"):
        evaluate.split_edges(KEY, nre.from_scipy(clique(5)))


def test_auc_and_average_precision_match_scikit_learn_with_ties():
    scores, truth = RNG.integers(0, 9, 300).astype(float), np.arange(300) < 100
    scores[truth] += 1
    both = scores[truth], scores[~truth]
    assert evaluate.auc(*both) == pytest.approx(roc_auc_score(truth, scores))
    assert evaluate.average_precision(*both) == pytest.approx(
        average_precision_score(truth, scores)
    )


@pytest.mark.parametrize(
    ("operator", "combine"),
    [
        ("hadamard", np.multiply),
        ("average", lambda u, v: (u + v) / 2),
        ("l1", lambda u, v: abs(u - v)),
        ("l2", lambda u, v: (u - v) ** 2),
    ],
)
def test_each_operator_matches_scikit_learn(operator, combine):
    tested = np.vstack(SPLIT[1:])
    pairs, linked = links._training_pairs(KEY, SPLIT.train, tested)
    assert not {*map(tuple, np.sort(pairs))} & {*map(tuple, np.sort(tested))}
    model = liblinear(combine(*VECTORS[pairs.T]), linked.ravel())
    scores = model.decision_function(combine(*VECTORS[tested.T]))
    expected = roc_auc_score(np.arange(len(tested)) < len(SPLIT.positives), scores)
    found = evaluate.score_links(KEY, VECTORS, SPLIT, operator=operator)
    assert found.auc == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("score", [evaluate.score_links, evaluate.rank_links])
def test_an_embedding_that_may_have_seen_the_test_edges_is_refused(score, tmp_path):
    fit = functools.partial(nre.embed, KEY, dim=6)
    fit(KARATE).save(tmp_path / "whole.npz")
    other = evaluate.split_edges(jax.random.key(1), KARATE).train
    for leaky in nre.load(tmp_path / "whole.npz"), fit(other), nre.neu(SPLIT.train, fit(KARATE)):
        with pytest.raises(nre.InputError, match="may have seen the test edges"):
            score(KEY, leaky, SPLIT)
    np.testing.assert_array_equal(
        score(KEY, fit(SPLIT.train).select(range(33, -1, -1)), SPLIT).values,
        score(KEY, VECTORS, SPLIT).values,
    )


def test_link_prediction_fits_once_on_each_training_graph():
    sizes = []

    def method(key, graph):
        sizes.append(graph.num_edges)
        return nre.embed(key, graph, dim=6)

    scores = evaluate.link_prediction(KEY, method, KARATE, operator="cosine")
    assert sizes == [55] * 3
    assert scores.std("auc") > 0
    assert scores.protocol.startswith("30% of edges held out")
    with pytest.raises(nre.InputError, match="takes a method"):
        evaluate.link_prediction(KEY, method(KEY, KARATE), KARATE)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("held_out", [False, True])
def test_rankings_match_a_full_sort(directed, held_out, monkeypatch):
    monkeypatch.setattr(ranking, "_BLOCK_FLOATS", 200)
    graph = nre.from_scipy(random_adjacency(40, 6, directed=directed) + np.eye(40))
    left, right = RNG.integers(-2, 3, (2, 40, 3)).astype(np.float32)  # with many ties
    embedding, scores = nre.Embedding(left, graph.ids, right), left @ right.T
    scores, ranked = scores if directed else scores + scores.T, ~np.eye(40, dtype=bool)
    if held_out:
        split = evaluate.split_edges(KEY, graph)
        ranked &= dense(split.train) == 0
        found = evaluate.rank_links(KEY, embedding, split, k=[1, 50])
    else:
        found = evaluate.reconstruction(KEY, embedding, graph, k=[1, 50])
    truth = (dense(graph) > 0) & ranked
    rows = zip(truth, scores, ranked, strict=True)
    expected = np.mean([average_precision_score(t[r], s[r]) for t, s, r in rows if t.any()])
    assert found.map == pytest.approx(expected, abs=1e-6)
    ranked = ranked if directed else np.triu(ranked)
    shares = [truth[ranked & (scores == s)].mean() for s in np.sort(scores[ranked])[::-1]]
    assert found.precision_at_1 == pytest.approx(shares[0], abs=1e-6)
    assert found.precision_at_50 == pytest.approx(np.mean(shares[:50]), abs=1e-6)


@pytest.mark.parametrize("method", [nre.adjacency_svd, nre.hope])
def test_a_full_rank_factorization_reconstructs_a_directed_graph(method):
    graph = nre.from_scipy(random_adjacency(20, 3, directed=True, weighted=False))
    scores = evaluate.reconstruction(KEY, method(KEY, graph, dim=40), graph, k=graph.num_edges)
    np.testing.assert_allclose(scores.values, 1, atol=0.02)


def test_too_many_pairs_are_refused_with_the_way_out():
    graph, vectors = nre.ring(200_000), np.ones((200_000, 1))
    with pytest.raises(nre.TooLargeError, match="num_sources"):
        evaluate.reconstruction(KEY, vectors, graph)
    assert evaluate.reconstruction(KEY, vectors, graph, num_sources=5).map == pytest.approx(
        1e-5, 1e-3
    )


def test_pairs_are_ranked_by_what_a_method_fitted():
    path = nre.from_edges([(k, k + 1) for k in range(8)])
    assert evaluate.reconstruction(KEY, nre.isomap(KEY, path, dim=2), path).map == 1
    decoder = {"links/left": np.eye(9, dtype="f4"), "links/right": dense(path).astype("f4")}
    fitted = nre.Embedding(VECTORS[:9], path.ids, parameters=decoder)
    assert evaluate.reconstruction(KEY, fitted, path).map == 1
