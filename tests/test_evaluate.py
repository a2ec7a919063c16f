import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, f1_score, normalized_mutual_info_score
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import LinearSVC

import jaxnre as nre
from jaxnre import evaluate
from tests.graphs import KARATE, KEY, SMALL

RNG = np.random.default_rng(0)
FEATURES = RNG.normal(size=(600, 10)).astype(np.float32)
LABELS = FEATURES @ RNG.normal(size=(10, 5)) + 2 * RNG.normal(size=(600, 5)) > 2


def liblinear(features, column, c=1.0):
    return LogisticRegression(solver="liblinear", C=c, tol=1e-6).fit(features, column)


def liblinear_scores(features, labels, train, test):
    models = [liblinear(features[train], column) for column in labels[train].T]
    scores = np.transpose([model.decision_function(features[test]) for model in models])
    ranks = np.argsort(np.argsort(-scores, axis=1), axis=1)
    predicted = ranks < labels[test].sum(axis=1, keepdims=True)
    return [f1_score(labels[test], predicted, average=kind) for kind in ("micro", "macro")]


def svm(features, column, c):
    return LinearSVC(dual=False, C=c, tol=1e-6).fit(features, column)


@pytest.mark.parametrize(("classifier", "oracle"), [("logistic", liblinear), ("svm", svm)])
@pytest.mark.parametrize(("c", "scale"), [(1, 1), (100, 0.01), (0.1, 50)])
def test_the_weights_are_those_of_liblinear(classifier, oracle, c, scale):
    weights, status = evaluate.fit_linear(scale * FEATURES, LABELS, classifier=classifier, c=c)
    models = [oracle(scale * FEATURES, column, c) for column in LABELS.T]
    expected = np.transpose([[*model.coef_[0], *model.intercept_] for model in models])
    assert status == nre.Status.OK
    np.testing.assert_allclose(weights, expected, rtol=0.01, atol=0.002 / scale)


def test_the_protocol_matches_scikit_learn_split_by_split():
    scores = evaluate.node_classification(KEY, FEATURES, LABELS, train_ratio=0.3, num_splits=3)
    splits = map(np.asarray, evaluate.split_nodes(KEY, LABELS, train_ratio=0.3, num_splits=3))
    expected = [liblinear_scores(FEATURES, LABELS, *split) for split in zip(*splits, strict=True)]
    actual = np.transpose([scores.runs("micro_f1"), scores.runs("macro_f1")])
    np.testing.assert_allclose(actual, expected, atol=0.003)


def test_the_worked_top_k_example():
    truth = jnp.array([[1, 1, 0], [0, 1, 0], [0, 0, 1]], bool)
    scores = jnp.array([[0.9, 0.2, 0.4], [0.1, 0.45, 0.3], [0.6, 0.1, 0.3]])
    predicted = evaluate.top_k_labels(scores, truth.sum(axis=1))
    np.testing.assert_allclose(evaluate.f1_scores(truth, predicted), [1 / 2, 4 / 9], rtol=1e-6)
    assert evaluate.f1_scores(truth, scores > 0.5)[0] == pytest.approx(1 / 3)


def test_thresholds_on_given_splits_match_scikit_learn():
    train, test = np.split(np.flatnonzero(LABELS.any(axis=1)), [200])
    scores = evaluate.node_classification(
        KEY, FEATURES, LABELS, splits=(train, test), decision="threshold"
    )
    predicted = [liblinear(FEATURES[train], y).predict(FEATURES[test]) for y in LABELS[train].T]
    expected = f1_score(LABELS[test], np.transpose(predicted), average="micro")
    assert scores.micro_f1 == pytest.approx(expected, abs=0.003)
    with pytest.raises(nre.InputError, match="both training and testing"):
        evaluate.node_classification(KEY, FEATURES, LABELS, splits=(train, train[:1]))


def test_a_result_names_its_protocol_and_gives_the_spread():
    key = jax.random.key(7)
    scores = evaluate.node_classification(key, FEATURES, LABELS, train_ratio=[0.1, 0.3])
    single = evaluate.node_classification(key, FEATURES, LABELS, train_ratio=0.3)
    np.testing.assert_array_equal(scores.values[1], single.values)
    assert f"Micro-F1 {100 * single.micro_f1:.2f} +- {100 * single.std('micro_f1'):.2f}" in str(
        single
    )
    assert "30% of labels, 10 splits from seed 7; logistic regression, C = 1; top-k" in str(single)


def test_labels_that_an_embedding_saw_are_never_tested():
    labels, train, test = nre.karate_club().labels, np.arange(0, 34, 2), np.arange(1, 34, 2)
    seen = nre.Embedding(FEATURES[:34], KARATE.ids, labels_seen=np.arange(34) % 2 == 0)
    for embedding in seen, nre.neu(KARATE, seen):
        with pytest.raises(nre.InputError, match="labels of test nodes"):
            evaluate.node_classification(KEY, embedding, labels)
        assert (
            evaluate.node_classification(KEY, embedding, labels, splits=(train, test)).micro_f1 > 0
        )
    assert np.isnan(jax.jit(lambda e: evaluate.node_classification(KEY, e, labels).micro_f1)(seen))


def test_splits_are_disjoint_and_leave_out_unlabelled_nodes():
    labels = np.array([0, 1, -1, 0, 1, 1, -1, 0])
    for train, test in zip(*evaluate.split_nodes(KEY, labels, train_ratio=0.5), strict=True):
        assert len(train) == 3
        assert sorted(train.tolist() + test.tolist()) == [0, 1, 3, 4, 5, 7]


def test_a_sweep_is_scored_member_by_member_and_noise_scores_at_chance():
    labels = np.arange(600) % 4
    sweep = jnp.stack([FEATURES, jax.nn.one_hot(labels, 10)])
    scores = evaluate.node_classification(KEY, sweep, labels).micro_f1
    np.testing.assert_allclose(scores, [0.25, 1], atol=0.03)
    mapped = jax.vmap(lambda x: evaluate.node_classification(KEY, x, labels).micro_f1)(sweep)
    np.testing.assert_allclose(mapped, scores, atol=1e-3)


@pytest.mark.parametrize("labels", [np.arange(600) % 2 * 2 - 1, np.ones((600, 2)), np.arange(600)])
def test_labels_that_any_vectors_would_score_alike_on_are_refused(labels):
    with pytest.raises(nre.InputError, match=r"same label|names"):
        evaluate.node_classification(KEY, FEATURES, labels)


def test_none_is_no_label():
    train, test = evaluate.split_nodes(KEY, np.array(["a", None, "b"], object), train_ratio=0.5)
    assert {*np.ravel([train, test]).tolist()} == {0, 2}


def test_labels_of_the_wrong_length_are_refused():
    with pytest.raises(nre.InputError, match="600 vectors"):
        evaluate.node_classification(KEY, FEATURES, LABELS[:-1])


def test_kmeans_is_as_tight_as_scikit_learns():
    clusters = np.asarray(evaluate.kmeans(KEY, FEATURES, 5))
    error = sum(
        np.sum((x := FEATURES[clusters == k]) ** 2) - len(x) * np.sum(x.mean(0) ** 2)
        for k in range(5)
    )
    assert error < 1.01 * KMeans(5, n_init=10, random_state=0).fit(FEATURES).inertia_


def test_nmi_matches_scikit_learn_on_the_labelled_nodes():
    clusters, labels = FEATURES.argmax(axis=1), FEATURES[:, :4].argmax(axis=1) - 1
    expected = normalized_mutual_info_score(labels[labels >= 0], clusters[labels >= 0])
    assert evaluate.nmi(clusters, labels) == pytest.approx(expected, abs=1e-5)
    expected = adjusted_rand_score(labels[labels >= 0], clusters[labels >= 0])
    assert evaluate.ari(1000 * clusters - 1, labels) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", SMALL)
def test_modularity_matches_networkx(name):
    graph, clusters = nre.from_scipy(SMALL[name]), np.arange(12) // 5
    parts = [np.flatnonzero(clusters == k).tolist() for k in range(3)]
    expected = nx.community.modularity(graph.to_networkx(), parts)
    assert evaluate.modularity(graph, clusters) == pytest.approx(expected, abs=1e-5)


def test_clustering_perfect_vectors_scores_the_classes_themselves():
    labels = nre.karate_club().labels
    scores = evaluate.node_clustering(KEY, np.eye(2)[labels], labels, graph=KARATE)
    expected = [1, 1, evaluate.modularity(KARATE, labels)]
    np.testing.assert_allclose([scores.nmi, scores.ari, scores.modularity], expected, atol=1e-5)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_nearest_neighbours_match_scikit_learn(metric):
    ids = [f"n{k}" for k in range(600)]
    gaps, rows = NearestNeighbors(metric=metric).fit(FEATURES).kneighbors(FEATURES[7:8], 6)
    found, values = zip(*nre.Embedding(FEATURES, ids).nearest("n7", 5, metric), strict=True)
    assert list(found) == [ids[row] for row in rows[0, 1:]]
    np.testing.assert_allclose(
        values, gaps[0, 1:] if metric == "euclidean" else 1 - gaps[0, 1:], atol=1e-5
    )
