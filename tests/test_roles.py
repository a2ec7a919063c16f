import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg
import scipy.spatial

import jaxnre as nre
from jaxnre import evaluate, proximity, sampling
from jaxnre.proximity.graphlets.degrees import quick_size
from tests.graphs import KARATE, KEY, assert_law, dense, gram, inverse, transition

CLUBS = nre.karate_club().labels
ROLES = proximity.role_features(nre.graphlet_degrees(KARATE))
MANY = 50_000


def normalized(matrix, regularization=0):
    scale = inverse(matrix.sum(axis=1) + regularization * matrix.sum(axis=1).mean(), 0.5)
    return scale[:, None] * matrix * scale


def top(matrix, dim=4):
    return np.linalg.eigh(matrix)[1][:, -dim:]


def distances(roles):
    return scipy.spatial.distance.cdist(roles, roles) / np.sqrt(np.sum(roles**2) / len(roles))


def similarity(roles):
    return np.exp(-0.3 * distances(roles))


def first_steps(layers, start, mixing, **settings):
    return sampling.cross_layer_walks(
        KEY, layers, np.full(MANY, start), mixing=mixing, walk_length=2, **settings
    )[:, 1]


def test_role_similarity_matches_its_definition():
    np.testing.assert_allclose(
        proximity.role_similarity(ROLES).dense(), similarity(ROLES), atol=1e-5
    )
    all_alike = proximity.role_features(nre.graphlet_degrees(nre.ring(7)))
    np.testing.assert_allclose(proximity.role_similarity(all_alike).dense(), 1, atol=1e-6)


def test_whitening_evens_out_the_principal_components():
    counts = nre.graphlet_degrees(KARATE, size=4)
    plain, half, whole = (np.linalg.svd(proximity.role_features(counts, w))[1] for w in (0, 0.5, 1))
    np.testing.assert_allclose(half / half[0], np.sqrt(plain / plain[0]), atol=1e-4)
    np.testing.assert_allclose(whole, np.sqrt(np.mean(plain**2)), rtol=1e-4)


def test_73_orbits_are_the_default_only_where_they_are_quick():
    assert [quick_size(graph) for graph in (KARATE, nre.star(20_000))] == [5, 4]


def test_past_its_rank_role_similarity_stays_close_and_keeps_equal_roles_equal():
    roles = proximity.role_features(nre.graphlet_degrees(nre.block_model(KEY, 400).graph, size=4))
    roles = np.vstack([roles, roles])
    found = np.asarray(proximity.role_similarity(roles).dense())
    assert np.abs(found - similarity(roles)).mean() < 0.01
    np.testing.assert_allclose(found[:400], found[400:], atol=1e-6)


def test_the_role_layer_keeps_each_nodes_nearest_others():
    weights = np.sort(dense(proximity.role_layer(KEY, ROLES, 5)))[:, ::-1]
    gaps = np.sort(distances(ROLES) ** 2 + 99 * np.eye(34))[:, :5]
    np.testing.assert_allclose(weights[:, :5], np.exp(-12 * gaps / (gaps[:, 4:] + 1e-4)), atol=0.02)
    assert not weights[:, 5:].any()


def test_ties_make_no_role_hubs():
    roles = proximity.role_features(nre.graphlet_degrees(nre.star(3000), size=4))
    assert np.bincount(proximity.role_layer(KEY, roles, 5).to_edges()[1]).max() < 25


def test_a_step_mixes_the_layers_in_which_the_node_has_arcs():
    rng = np.random.default_rng(0)
    matrices = rng.random((3, 6, 6)) * (rng.random((3, 6, 6)) < 0.6)
    matrices[1, 2] = 0
    layers, mixing = [nre.from_scipy(matrix) for matrix in matrices], np.array([1.0, 2.0, 5.0])
    law = np.tensordot(mixing, [transition(matrix) for matrix in matrices], 1)
    for start in 0, 2:
        assert_law(first_steps(layers, start, mixing), law[start])
    assert_law(
        first_steps(layers, 2, [0.0, 1.0, 0.0]),
        transition(matrices[0])[2] + transition(matrices[2])[2],
    )


def test_the_worked_cross_layer_steps():
    path = nre.from_edges([(0, 1), (1, 2)])
    roles = proximity.role_features(nre.graphlet_degrees(path))
    assert_law(first_steps([path, proximity.role_layer(KEY, roles, 1)], 0, [0.7, 0.3]), [0, 7, 3])
    member = jnp.array([[1, 0], [1, 0], [0, 1], [0, 0]], bool)
    assert_law(first_steps([proximity.guided(nre.star(3), member, 2.0)], 0, None), [0, 4, 1, 2])


def test_a_guided_step_can_go_on_from_another_node_with_the_label():
    graph = nre.from_edges([(0, 1), (0, 2), (0, 3), (4, 5), (4, 2)])
    labels = np.array([-1, 0, 1, -1, 0, -1])
    member = labels[:, None] == np.arange(2)
    bias = np.where(gram(member), 2, np.where(np.outer(labels >= 0, labels >= 0), 0.5, 1))
    step, fellows = transition(dense(graph) * bias), transition(gram(member))
    law = step * np.where(labels >= 0, 0.5, 1) + 0.5 * step @ fellows @ step
    for start in 0, 4:
        assert_law(first_steps([graph], start, None, labels=labels, label_boost=2.0), law[start])
    assert_law(first_steps([graph], 0, None, labels=labels, label_boost=1.0), dense(graph)[0])


@pytest.mark.parametrize(
    ("layers", "mixing", "cause"),
    [
        ([nre.ring(4), nre.ring(5)], None, r"\[4, 5\] nodes"),
        ([nre.from_edges([("a", "b")]), nre.from_edges([("b", "a")])], None, "ids differ"),
        ([nre.ring(4)] * 2, [1.0], "2 weights"),
        ([nre.ring(4)] * 2, [1.0, -1.0], "negative"),
        ([], None, "one or more"),
    ],
)
def test_bad_layers_are_named(layers, mixing, cause):
    with pytest.raises(nre.InputError, match=cause):
        sampling.cross_layer_walks(KEY, layers, [0], mixing=mixing)


def test_spae_reaches_the_optimum_of_dense_alternation():
    balances = np.array([0, 0.3, 0.7, 1])
    run = jax.vmap(lambda b: nre.spae(KEY, KARATE, dim=4, balance=b, roles=ROLES, num_rounds=300))
    graph, role = normalized(dense(KARATE), 0.1), normalized(similarity(ROLES))
    for balance, basis in zip(balances, run(balances).check().context, strict=True):
        u, g = top(graph), top(role)
        for _ in range(300):
            h = top((1 - balance) * gram(u) + balance * gram(g))
            u, g = top(graph + gram(h)), top(role + gram(h))
        np.testing.assert_allclose(gram(basis), gram(h), atol=5e-3)


@pytest.mark.parametrize("method", [nre.spae, nre.cl_walk])
def test_the_two_ends_of_the_balance_on_karate(method):
    by_community, by_role = (method(KEY, KARATE, balance=b, roles=ROLES) for b in (0, 1))
    errors = np.sum(evaluate.kmeans(KEY, by_community, 2) != CLUBS)
    assert min(errors, 34 - errors) <= 2
    clusters = evaluate.kmeans(KEY, by_role, 2)
    assert clusters[0] == clusters[33]


@pytest.mark.parametrize("method", [nre.spae, nre.cl_walk])
@pytest.mark.slow
def test_mirror_images_are_nearest_at_the_role_end(method):
    adjacency = scipy.linalg.block_diag(dense(KARATE), dense(KARATE))
    adjacency[0, 34] = adjacency[34, 0] = 1
    counts = nre.graphlet_degrees(mirrored := nre.from_scipy(adjacency))
    vectors = np.asarray(method(KEY, mirrored, balance=1).vectors)
    nearest = np.argmin(
        np.linalg.norm(vectors[:, None] - vectors, axis=2) + 1e9 * np.eye(68), axis=1
    )
    assert np.mean(np.all(counts[nearest] == counts, axis=1)) >= 0.9


@pytest.mark.slow
def test_cl_walk_never_sees_the_test_labels():
    def run(labels, **settings):
        return nre.cl_walk(KEY, KARATE, dim=8, objective="cbow", labels=labels, **settings).vectors

    train = np.arange(0, 34, 3)
    changed = np.where(np.isin(np.arange(34), train), CLUBS, np.arange(34))
    np.testing.assert_array_equal(run(changed, train=train), guided := run(CLUBS, train=train))
    np.testing.assert_array_equal(run({row: CLUBS[row] for row in train}), guided)
    assert not np.allclose(run(CLUBS), guided)
    with pytest.raises(nre.InputError, match="labels of test nodes"):
        leaky = nre.cl_walk(KEY, KARATE, dim=8, objective="cbow", labels=CLUBS)
        evaluate.node_classification(KEY, leaky, CLUBS)
    with pytest.raises(nre.UnknownIdError, match="99"):
        run({99: 0})


def test_small_components_do_not_crowd_out_spaes_communities():
    graph, labels = nre.block_model(KEY, 300, num_blocks=3, mean_degree=12, mixing=0.1)
    pieces = nre.from_scipy(scipy.linalg.block_diag(dense(graph), *[1 - np.eye(2)] * 20))
    vectors = nre.spae(KEY, pieces, dim=8).vectors[:300]
    assert evaluate.node_classification(KEY, vectors, labels).micro_f1 > 0.9


def test_a_traced_graph_asks_for_prepared_roles():
    with pytest.raises(nre.InputError, match="`roles`"):
        jax.jit(nre.spae)(KEY, KARATE)
