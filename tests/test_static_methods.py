"""The remaining methods for one graph, each against a closed form or a dense version."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.sparse.csgraph
from sklearn.svm import LinearSVC

import jaxnre as nre
from experiments.dense import mnmf_factors, tadw_vectors, unit
from jaxnre import linalg, proximity
from jaxnre.base.bits import Stream
from jaxnre.methods.attributes.lane import shared_space
from jaxnre.methods.communities.mnmf import Factors, updated
from jaxnre.methods.communities.taxonomy import Taxonomy
from jaxnre.methods.guided.ddrw import Margins
from jaxnre.methods.guided.mmdw import crammer_singer
from tests.graphs import KARATE, KEY, SMALL, dense, gram, random_adjacency, transition, truncated

RNG = np.random.default_rng(0)
ADJACENCY = random_adjacency(30, 6) + dense(nre.ring(30))
ADJACENCY /= ADJACENCY[ADJACENCY > 0].mean()
WORDS = (RNG.random((30, 40)) < 0.15) * RNG.integers(1, 4, (30, 40)) + np.eye(30, 40)
GRAPH, CLASSES = nre.from_scipy(ADJACENCY, WORDS), np.arange(30) % 3
TWO_STEPS = (transition(ADJACENCY) + transition(ADJACENCY) @ transition(ADJACENCY)) / 2
slow = pytest.mark.slow


def assert_same_shape(vectors, expected, atol=2e-3):
    """Equal up to a rotation and one factor."""
    ours, theirs = gram(vectors), gram(expected)
    np.testing.assert_allclose(ours / ours.max(), theirs / theirs.max(), atol=atol)


def test_tadw_takes_the_dense_steps():
    found = nre.tadw(KEY, GRAPH, dim=8, text_rank=10, num_rounds=3)
    weighted = WORDS * np.log(30 / np.maximum(np.count_nonzero(WORDS, axis=0), 1))
    ours, theirs = linalg.subspace_svd(KEY, weighted, 10).left, truncated(weighted, 10)[0]
    start = Stream.of(KEY).noise((10, 4), 1).T / 10**0.5 * np.sign(np.sum(ours * theirs, axis=0))
    assert_same_shape(found.vectors, tadw_vectors(ADJACENCY, WORDS, np.asarray(start), 10, 3))


@slow
def test_tadw_with_a_word_for_each_node_finds_the_singular_vectors():
    found = nre.tadw(KEY, GRAPH.with_features(np.eye(30)), dim=6, num_rounds=500)
    for half, basis in zip(found.scales, truncated(TWO_STEPS, 3)[::2], strict=True):
        np.testing.assert_allclose(basis @ basis.T @ half.vectors, half.vectors, atol=2e-3)


@slow
@pytest.mark.parametrize("labelled", [False, True])
def test_lane_matches_dense_eigenvectors_and_pseudoinverses(labelled):
    own, closed = np.arange(24 if labelled else 30), ADJACENCY + np.eye(30)

    def normalised(rows):
        cosines = gram(unit(rows, 1))
        return cosines / np.sqrt(np.outer(cosines.sum(axis=1), cosines.sum(axis=1)))

    def top(matrix):
        return gram(np.linalg.eigh(matrix)[1][:, -4:])

    labels = np.minimum(np.arange(30) % 4, 2)
    by_edges, by_words, by_class = map(
        normalised, (closed[own], WORDS[own], gram(np.eye(3)[labels[own]]))
    )
    q = r = e = 0
    a1, a2, tie = (2, 3, 2) if labelled else (2, 0, 0.1)
    for _ in range(3):
        g = top(by_edges + tie * q + a2 * r + e)
        q = top(a1 * by_words + tie * g + e)
        r = top(a2 * (by_class + g) + e) if labelled else 0
        e = top(g + q + r)
    expected = h = np.linalg.eigh(e)[1][:, -4:]
    if labelled:
        placed = sum(x[24:] @ np.linalg.pinv(h.T @ x[own]) for x in (closed, WORDS))
        expected = np.vstack([h, placed])
    given = {"labels": labels, "train": own} if labelled else {}
    found = nre.lane(KEY, GRAPH, dim=4, attribute_weight=2.0, label_weight=3.0, **given)
    assert_same_shape(found.vectors, expected)


@slow
def test_lanes_objective_never_falls_and_its_blocks_are_orthonormal():
    matrices = [gram(RNG.normal(size=(600, 40))) / 600 for _ in range(2)]
    views = [linalg.Dense(jnp.float32(x)) for x in matrices]
    solve, values = jax.jit(shared_space, static_argnums=3), []
    for rounds in range(1, 5):
        blocks = solve(KEY, views, jnp.array([0.5]), 5, rounds, 0.01)[0]
        g, q, e = map(gram, blocks)
        values.append(np.sum(matrices[0] * g + (matrices[1] + 0.5 * g) * q + e * (g + q)))
    assert np.all(np.diff(values) > -1e-4)
    np.testing.assert_allclose(gram(blocks[-1].T), np.eye(5), atol=1e-4)


def test_attribute_weights_are_cosines_or_shares_of_agreement():
    found = proximity.attribute_weights(GRAPH, floor=0.1)
    np.testing.assert_allclose(dense(found), ADJACENCY * (gram(unit(WORDS, 1)) + 0.1), atol=1e-5)
    codes = RNG.integers(3, size=(30, 70))
    found = proximity.attribute_weights(GRAPH.with_features(codes), likeness="agreement")
    np.testing.assert_allclose(
        dense(found), ADJACENCY * (codes[:, None] == codes).mean(2), atol=1e-5
    )


@slow
def test_agc_is_deepwalk_on_equal_features_and_never_crosses_unlike_ones():
    same = proximity.attribute_weights(GRAPH.with_features(np.ones((30, 2))), floor=0.01)
    np.testing.assert_allclose(transition(dense(same)), transition(ADJACENCY), atol=1e-6)
    graph = GRAPH.with_features(np.eye(8)[CLASSES])
    walks = nre.sampling.walks(KEY, proximity.attribute_weights(graph), np.arange(30))
    assert np.all((walks < 0) | (CLASSES[walks] == CLASSES[:, None]))
    expected = nre.deepwalk(KEY, proximity.attribute_weights(graph, floor=0.01), dim=4)
    np.testing.assert_array_equal(nre.agc(KEY, graph, dim=4).vectors, expected.vectors)


def test_the_multiclass_svm_is_liblinears():
    points = unit(RNG.normal(size=(30, 5)) + np.eye(3, 5)[CLASSES], 1).astype("f4")
    truth = (CLASSES[:, None] == np.arange(3)) & (np.arange(30) < 25)[:, None]
    oracle = LinearSVC(multi_class="crammer_singer", C=2, fit_intercept=False, tol=1e-7)
    expected = oracle.fit(points[:25], CLASSES[:25]).coef_.T
    np.testing.assert_allclose(crammer_singer(points, truth, 2.0)[1], expected, atol=0.02)


@slow
def test_unguided_mmdw_is_the_shrunken_svd():
    left, values, _ = truncated(TWO_STEPS, 12)
    found = nre.mmdw(KEY, GRAPH, labels=CLASSES, dim=12, guidance=0.0, weight_decay=0.6)
    assert values[-1] < 0.3
    assert_same_shape(found.vectors, unit(left * np.maximum(values - 0.3, 0) ** 0.5, 1))
    with pytest.raises(nre.InputError, match="Use ddrw"):
        nre.mmdw(KEY, GRAPH, labels=np.ones((30, 2), bool))


@slow
def test_ddrw_descends_the_squared_hinge_and_is_deepwalk_without_it():
    truth = (CLASSES[:, None] == np.arange(3)) & (np.arange(30) < 20)[:, None]
    vectors, weights = (RNG.normal(size=x).astype("f4") for x in ((30, 4), (5, 3)))

    def loss(x):
        margins = (2 * truth - 1) * (x @ weights[:-1] + weights[-1])
        return 0.7 * jnp.sum(jnp.maximum(1 - margins[:20], 0) ** 2)

    found = Margins(jnp.asarray(truth), jnp.arange(30), 1.0, 0.7).gradient(
        jnp.asarray(vectors), weights
    )
    np.testing.assert_allclose(found, jax.grad(loss)(vectors), atol=1e-4)
    unguided = nre.ddrw(KEY, GRAPH, labels=truth, dim=4, guidance=0.0)
    np.testing.assert_allclose(unguided.vectors, nre.deepwalk(KEY, GRAPH, dim=4).vectors, atol=1e-5)


@pytest.mark.parametrize("strict", [20.0, 1e9])
def test_mnmf_takes_the_dense_steps_and_its_objective_falls(strict):
    adjacency, shapes = dense(KARATE), ((34, 8), (34, 8), (2, 8), (34, 2))
    start, weights = Factors(*(RNG.random(x).astype("f4") for x in shapes)), (1.0, 1.0, strict)
    rounds = [jax.jit(updated)(KARATE, start, weights, k) for k in range(12)]
    for ours, theirs in zip(rounds[-1], mnmf_factors(adjacency, start, weights, 11), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=2e-3, atol=1e-5)
    similarity = adjacency + 5 * gram(unit(adjacency, 1))
    surplus = adjacency - gram(adjacency.sum(axis=1)[:, None]) / adjacency.sum()
    values = [
        np.sum((similarity - m @ u.T) ** 2)
        + np.sum((h - u @ c.T) ** 2)
        - np.trace(h.T @ surplus @ h)
        + strict * np.sum((gram(h.T) - np.eye(2)) ** 2)
        for m, u, c, h in jax.tree.map(np.asarray, rounds)
    ]
    assert np.all(np.diff(values) < 0)


def test_the_taxonomys_posterior_is_that_of_enumerating_its_paths():
    tree = jax.tree.map(lambda x: RNG.uniform(0.1, 0.9, x.shape), Taxonomy.empty(3, 2, 2))
    vectors, scores = RNG.normal(size=(5, 8)), []
    for path in tree.paths():
        prior, means, parent = 1, np.zeros((3, 2)), 0
        for level, child in enumerate(path):
            sticks = tree.sticks[level][parent]
            prior *= sticks[child] * np.prod(1 - sticks[:child])
            parent = 2 * parent + child
            means[level + 1] = tree.centres[level][parent]
        prior *= np.prod(1 - tree.sticks[len(path)][parent]) if len(path) < 2 else 1
        scores.append(prior * np.exp(-np.sum((vectors[:, :6] - means.ravel()) ** 2, axis=1) / 0.5))
    visits, ends = jax.jit(Taxonomy.posterior)(tree, vectors, 0.5)
    np.testing.assert_allclose(np.hstack(ends), unit(np.transpose(scores), 1, 1), atol=1e-5)
    np.testing.assert_allclose(visits[0], 1, atol=1e-5)
    np.testing.assert_allclose(visits[1], ends[1] + visits[2].reshape(5, 2, 2).sum(2), atol=1e-6)


@slow
@pytest.mark.parametrize("name", ["mnmf", "nethiex", "sdne", "isomap", "asymmetric_projections"])
def test_planted_blocks_are_found(name):
    graph, labels = nre.block_model(KEY, 300, num_blocks=3, mixing=0.05)
    found = getattr(nre, name)(
        KEY, graph, dim=20, **{"num_communities": 3} if name == "mnmf" else {}
    )
    assert nre.evaluate.node_classification(KEY, found, labels, train_ratio=0.3).micro_f1 > 0.9
    if found.memberships is not None:
        assert nre.evaluate.nmi(found.memberships.argmax(axis=1), labels) > 0.6


@slow
@pytest.mark.parametrize("weight", [2.0, 0.3])
def test_graph_factorization_shrinks_one_edge_by_lambda(weight):
    graph = nre.from_edges([(0, 1, weight)])
    found = nre.graph_factorization(KEY, graph, dim=4, weight_decay=0.5, num_epochs=3000)
    np.testing.assert_allclose(found[0] @ found.context[1], max(weight - 0.5, 0), atol=5e-3)


@slow
def test_isomap_is_classical_scaling_and_landmarks_recover_a_line():
    path = nre.from_edges([(k, k + 1) for k in range(6)])
    for landmarks in None, 3:
        found = nre.isomap(KEY, path, dim=3, num_landmarks=landmarks).vectors
        np.testing.assert_allclose(np.abs(found[:, 0] - found[0, 0]), np.arange(7), atol=1e-3)
        assert not found[:, 1:].any()
    squares = np.sum(nre.isomap(KEY, nre.ring(4), dim=4).vectors ** 2, axis=0)
    np.testing.assert_allclose(squares, [2, 2, 0, 0], atol=1e-4)
    distances = scipy.sparse.csgraph.shortest_path(SMALL["pieces"] * 3)
    distances[np.isinf(distances)] = 3
    centring = np.eye(12) - 1 / 12
    found = nre.isomap(KEY, nre.from_scipy(SMALL["pieces"] * 3), dim=12, weights="lengths")
    np.testing.assert_allclose(
        gram(found.vectors), -centring @ distances**2 @ centring / 2, atol=1e-3
    )


@slow
def test_projections_tell_an_arc_from_its_reverse_unless_they_are_symmetric():
    arcs = np.array([(k, (k + 1) % 40) for k in range(40)])
    graph = nre.from_edges(arcs, directed=True)
    fits = [nre.asymmetric_projections(KEY, graph, dim=16, symmetric=x) for x in (False, True)]
    free, tied = (np.asarray(x.vectors @ x.context.T) for x in fits)
    np.testing.assert_allclose(
        free, fits[0].scale(1).vectors @ fits[0].scale(2).vectors.T, atol=1e-3
    )
    assert np.linalg.matrix_rank(free, 1e-2) <= 8
    assert np.all(free[*arcs.T] > free.T[*arcs.T])
    np.testing.assert_allclose(tied, tied.T, atol=1e-3)
