"""Topic models against dense formulas."""

import dataclasses

import jax.numpy as jnp
import numpy as np
import pytest
from scipy.special import digamma, softmax

import jaxnre as nre
from jaxnre.base.bits import Stream
from jaxnre.linalg import Sparse
from jaxnre.methods.topics import plane, rtm
from jaxnre.methods.topics.model import first_topics
from jaxnre.sampling.strangers import Strangers
from jaxnre.training.topics import assigned, log_likelihood
from tests.graphs import KEY, dense, random_adjacency, slow_but, texts_for

PLAIN, LABELS = nre.block_model(KEY, 90, num_blocks=3, mean_degree=6, mixing=0.1)
TEXTS = texts_for(LABELS, 30)
GRAPH, RNG = PLAIN.with_texts(TEXTS), np.random.default_rng(0)
COUNTS, WORDS, LINKS = Sparse.of(GRAPH.texts.counts), np.asarray(GRAPH.texts.counts), dense(GRAPH)
TOPICS = RNG.dirichlet(np.ones(WORDS.shape[1]), 4).T.astype("f4")
FOUND = RNG.uniform(0, 9, (90, 4)).astype("f4")


def tokens(counts, left, right):
    """Rows by columns by topics."""
    joint = left[:, None] * right[None]
    return counts[..., None] * joint / joint.sum(axis=2, keepdims=True)


def scaled(values, axis):
    return values / values.sum(axis, keepdims=True)


def test_tokens_are_shared_among_topics_as_the_dense_posterior_says():
    expected = tokens(WORDS, FOUND, TOPICS)
    np.testing.assert_allclose(assigned(COUNTS, FOUND, TOPICS), expected.sum(1), rtol=1e-5)
    np.testing.assert_allclose(assigned(COUNTS.T, TOPICS, FOUND), expected.sum(0), rtol=1e-5)
    likelihood = np.sum(WORDS * np.log(FOUND @ TOPICS.T))
    assert log_likelihood(COUNTS, FOUND, TOPICS) == pytest.approx(likelihood, 1e-5)


@pytest.mark.parametrize("strength", [0, 3])
def test_the_rtms_e_step_is_the_papers_and_ldas_without_links(strength):
    eta = strength * RNG.normal(size=4).astype("f4")
    tilt = eta * (LINKS @ scaled(FOUND, 1)) / WORDS.sum(1, keepdims=True)
    expected = tokens(WORDS, np.exp(digamma(0.1 + FOUND) + tilt), TOPICS).sum(1)
    found, _ = rtm.e_step(COUNTS, Sparse.of(GRAPH), FOUND, TOPICS, eta, 0.1, 1)
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_the_rtms_links_have_chances_of_at_most_one():
    shares, m = scaled(FOUND**4, 1), LINKS.sum() / 2
    agreed, rho = np.sum(shares * (LINKS @ shares), axis=0) / 2, 7 * m
    nu = np.log(m - agreed.sum()) - np.log(rho * (1 - 4 / 16) + m - agreed.sum())
    found = rtm.link_parameters(Sparse.of(GRAPH), shares, 7)
    np.testing.assert_allclose(found[0], np.log(agreed / (agreed + rho / 16)) - nu, atol=1e-4)
    assert found[1] == pytest.approx(nu, 1e-4)
    assert max(found[1], *(found[0] + found[1])) <= 0


@pytest.mark.slow
def test_link_plsa_lda_takes_the_dense_steps():
    arcs = random_adjacency(90, 4, directed=True, weighted=False)
    graph = nre.from_scipy(arcs).with_texts(TEXTS)
    topics, found = np.asarray(first_topics(KEY, graph, COUNTS, 4), float), np.ones((90, 4))
    cited, mixture = found / 90, found[0] / 4
    for _ in range(3):
        weights = np.exp(digamma(0.5 + found))
        phi, chi = tokens(WORDS, weights, topics), tokens(arcs, weights, cited)
        xi, found = tokens(WORDS, mixture * cited, topics), phi.sum(1) + chi.sum(1)
        topics, cited = scaled(0.1 + (phi + xi).sum(0), 0), scaled(xi.sum(1) + chi.sum(0), 0)
        mixture = scaled(xi.sum((0, 1)), 0)
    fitted = nre.link_plsa_lda(KEY, graph, dim=4, num_rounds=3, num_steps=1)
    np.testing.assert_allclose(fitted.vectors, scaled(0.5 + found, 1), rtol=1e-3)
    np.testing.assert_allclose(fitted.context, cited, rtol=1e-3)
    one = nre.link_plsa_lda(KEY, graph, dim=1, word_prior=0, num_rounds=2)
    np.testing.assert_allclose(one.context[:, 0], scaled(WORDS.sum(1) + arcs.sum(0), 0), rtol=1e-5)
    np.testing.assert_allclose(one.parameters["topics"][:, 0], scaled(WORDS.sum(0), 0), rtol=1e-5)


@pytest.mark.slow
def test_planes_objective_is_the_dense_one_and_ignores_rotation():
    points, centres = RNG.normal(size=(90, 2)).astype("f4"), RNG.normal(size=(4, 2)).astype("f4")
    squares = np.sum((points[:, None] - points) ** 2, axis=2)
    shares = softmax(-np.sum((points[:, None] - centres) ** 2, axis=2) / 2, axis=1)
    apart = np.log(1 - np.exp(-2 * squares) + 1e-6)[LINKS + np.eye(90) == 0].mean()
    expected = (
        np.sum(FOUND * np.log(shares)) - 2 * np.sum(LINKS * squares) + 5 * LINKS.sum() * apart
    )
    expected -= (0.4 * np.sum(points**2) + 9 * np.sum(centres**2)) / 2
    links, strangers = plane.Links.of(GRAPH, 1, 5), Strangers.of(Stream.of(KEY), GRAPH, 2000)
    assert not np.any((LINKS + np.eye(90))[np.arange(90), strangers.partners] * strangers.weights)
    turn, layout = (
        np.array([[0.6, 0.8], [-0.8, 0.6]], "f4"),
        plane.Layout(points, centres, jnp.log(2)),
    )
    for each in layout, layout._replace(documents=points @ turn, topics=centres @ turn):
        assert links.objective(each, FOUND, strangers) == pytest.approx(expected, 2e-3)
    np.testing.assert_allclose(
        np.exp(layout._replace(topics=np.ones((4, 2))).log_shares()), 0.25, 1e-6
    )


@pytest.mark.parametrize("name", slow_but(["rtm", "plane", "link_plsa_lda"], "rtm"))
def test_planted_topics_are_found_and_new_documents_get_them(name, tmp_path):
    size = {"num_topics" if name == "plane" else "dim": 3}
    getattr(nre, name)(KEY, GRAPH, **size).save(tmp_path / "model.npz")
    fitted = nre.load(tmp_path / "model.npz")
    assert fitted.losses[-1] < fitted.losses[0]
    classes = [{int(word[1:]) % 3 for word in words} for words in nre.top_words(fitted, 5)]
    assert sorted(map(list, classes)) == [[0], [1], [2]]
    new = nre.from_texts({f"new {k}": x for k, x in enumerate(texts_for(LABELS, 30, seed=1))})
    for result in fitted, nre.infer(new, fitted):
        shares = np.asarray(result.vectors if result.memberships is None else result.memberships)
        assert (
            np.mean([classes[k] == {x} for k, x in zip(shares.argmax(1), LABELS, strict=True)])
            > 0.95
        )
    with pytest.raises(nre.InputError, match="No word"):
        nre.infer(nre.from_texts(["other"]), fitted)
    if name == "plane":
        odd = dataclasses.replace(fitted, vocabulary=nre.Ids(f"${x}$" for x in fitted.vocabulary))
        ax = nre.plot.topic_map(odd, LABELS)
        np.testing.assert_allclose(
            [x.get_position() for x in ax.texts], fitted.parameters["centres"]
        )
        assert all(x.get_text().startswith(r"\$w") for x in ax.texts)
