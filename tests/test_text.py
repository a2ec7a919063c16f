"""Texts, their encoders, and the methods that read them."""

import dataclasses
import shlex
from collections import Counter

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import linen

import jaxnre as nre
from jaxnre import nn, sampling, training
from jaxnre.base.bits import Stream
from jaxnre.cli import run
from jaxnre.methods.text import cane, cene, tridnr
from tests.graphs import KEY, assert_law, dense, random_adjacency, slow_but, texts_for, transition

PLAIN, LABELS = nre.block_model(KEY, 150, num_blocks=3, mean_degree=6, mixing=0.15)
TEXTS = texts_for(LABELS)
GRAPH = PLAIN.with_texts(TEXTS)
RNG = np.random.default_rng(0)


def words_of(texts, offsets):
    return [texts.vocabulary[x] for x in np.split(np.asarray(texts.words), offsets[1:-1])]


def test_texts_are_cut_into_sentences_and_words():
    given = {"a": "The CAT sat.\nIt cost 3.50!", "b": None, "c": "?", "d": "Ko\u0308ln हिन्दी 猫狗"}
    texts = nre.from_texts(given).texts
    first, last = ["the", "cat", "sat", "it", "cost", "3", "50"], ["köln", "हिन्दी", "猫", "狗"]
    assert words_of(texts, texts.offsets) == [first, [], [], last]
    assert words_of(texts, texts.sentences) == [first[:3], first[3:], last]
    fewer = nre.from_texts(["the cat", "The dog cat"], stop_words="english", min_count=2).texts
    assert (fewer.vocabulary, np.asarray(fewer.counts).tolist()) == (["cat"], [[1], [1]])
    assert nre.from_texts(["C++ C"], tokenizer=str.split).texts.vocabulary == ["C", "C++"]


def test_texts_are_joined_by_id_and_survive_a_split():
    graph = nre.from_edges([("a", "b")]).with_texts({"new": "x", "b": "y y"})
    assert (graph.ids, graph.texts.lengths.tolist()) == (["a", "b", "new"], [0, 2, 1])
    assert dense(graph).sum(axis=1).tolist() == [1, 1, 0]
    assert nre.evaluate.split_edges(KEY, GRAPH).train.texts is GRAPH.texts
    for texts, cause in [
        ({"0": "x"}, "No text is"),
        (["x"], "1 texts"),
        ({0: 1.5}, "string"),
        ({0: "."}, "no words"),
    ]:
        with pytest.raises(nre.InputError, match=cause):
            PLAIN.with_texts(texts)


@pytest.mark.slow
def test_the_gru_is_flaxs_and_padding_changes_no_encoder():
    values, lengths = RNG.normal(size=(3, 5, 4)).astype("f4"), np.array([5, 2, 0])
    mask, gru = np.arange(5) < lengths[:, None], nn.GRU(6, bidirectional=True)
    own = jax.tree.map(lambda x: jnp.float32(RNG.normal(size=x.shape)), gru.init(KEY, values, mask))
    found = gru.apply(own, values, mask)
    for way, half in zip(("forward", "backward"), np.split(found, 2, axis=2), strict=True):
        part, cell = {k.partition("_")[2]: x for k, x in own["params"].items() if way in k}, {}
        for k, gate in enumerate("rzn"):
            columns = slice(3 * k, 3 * k + 3)
            cell["i" + gate] = {"kernel": part["inputs"][:, columns], "bias": part["bias"][columns]}
            cell["h" + gate] = {"kernel": part["kernel"][:, columns]}
        cell["hn"]["bias"] = part["inner_bias"]
        rnn = linen.RNN(linen.GRUCell(3), reverse=way == "backward", keep_order=True)
        expected = rnn.apply({"params": {"cell": cell}}, values, seq_lengths=lengths)
        np.testing.assert_allclose(half, expected * mask[..., None], atol=1e-5)
    longer = np.hstack([values, values]), np.hstack([mask, mask & False])
    for encoder in gru, nn.Convolution(6):
        weights = encoder.init(KEY, values, mask)
        means = [nn.masked_mean(encoder.apply(weights, *x), x[1]) for x in ((values, mask), longer)]
        np.testing.assert_allclose(*means, atol=1e-6)


def test_mutual_attention_is_the_papers_and_a_mean_without_its_matrix():
    left, right, matrix = (RNG.normal(size=(k, 4)).astype("f4") for k in (3, 2, 4))
    inputs = [
        y
        for x in (left, right)
        for y in (np.pad(x, ((0, 2), (0, 0))), np.arange(len(x) + 2) < len(x))
    ]
    matches = np.tanh(left @ matrix @ right.T)
    expected = jax.nn.softmax(matches.mean(1)) @ left, jax.nn.softmax(matches.mean(0)) @ right
    for kernel, wanted in (matrix, expected), (0 * matrix, (left.mean(0), right.mean(0))):
        found = nn.MutualAttention().apply({"params": {"kernel": kernel}}, *inputs)
        np.testing.assert_allclose(found, wanted, atol=1e-6)


def assert_pairs(source, law):
    pairs = np.asarray(jax.jit(lambda x: x.pairs(Stream.of(KEY), 40_000))(source))[:, 0]
    pairs = pairs[pairs.min(axis=1) >= 0]
    assert_law(pairs[:, 0] * law.shape[1] + pairs[:, 1], law.ravel())


def test_words_documents_labels_and_walks_are_paired_by_their_laws():
    texts = nre.from_texts(["a b c a", "", "d", "c c b"]).texts
    counts, labels = np.asarray(texts.counts), np.array([[1, 1], [1, 0], [0, 0], [0, 1]], bool)
    assert_pairs(sampling.Holdings.of(texts), counts)
    assert_pairs(sampling.Holdings.of(texts, jnp.asarray(labels)), labels.T @ counts)
    near = np.zeros((4, 4))
    for text in [0, 1, 2, 0], [2, 2, 1]:
        for i, j in np.argwhere(
            np.isin(np.subtract.outer(*[range(len(text))] * 2), [-2, -1, 1, 2])
        ):
            near[text[i], text[j]] += 1
    assert_pairs(sampling.Cooccurrences.of(texts, 2), near)
    adjacency = random_adjacency(5, 3)
    powers = [np.linalg.matrix_power(transition(adjacency), k) for k in range(4)]
    ahead = sum(
        (3 - r) * powers[i].sum(0)[:, None] * powers[r] for r in (1, 2) for i in range(4 - r)
    )
    walks = sampling.WalkPairs(sampling.ArcTable.of(nre.from_scipy(adjacency)), 2, 4)
    assert_pairs(walks, ahead + ahead.T)


def test_tridnrs_labels_touch_no_node_and_its_words_can_be_switched_off():
    sampler, weights = tridnr._corpus(GRAPH, jnp.eye(3, dtype=bool)[LABELS], 0.0, 10, 8, 10)
    walks, words, classes = (
        sampler.sample(Stream.of(KEY), 0, jnp.arange(300)).reshape(-1, 3, 2).swapaxes(0, 1)
    )
    assert weights.tolist() == [1, 0, 0]
    assert walks.max() < 150 <= classes.min()
    assert words[:, 0].max() < 150 <= words[:, 1].min()


@pytest.mark.slow
def test_cene_costs_log_2_a_pair_at_zero_and_can_leave_its_words_alone():
    task, table, _ = cene._started(KEY, GRAPH, (0.5, 5.0), 8, "mean", 4, 16)
    rows, batch = task.draw(Stream.of(KEY), 0)
    assert task.loss(table[rows].at[:, :3].set(0), {}, batch) == pytest.approx(16 * 6 * np.log(2))
    slopes = jax.grad(dataclasses.replace(task, link_share=1.0).loss)(table[rows], {}, batch)
    assert slopes[:, :2].any()
    assert not slopes[:, 2:].any()
    for node, *words in np.asarray(rows[:, 2:]):
        said = " ".join(GRAPH.texts.vocabulary[[x - 150 for x in words if x >= 0]])
        assert any(said in sentence for sentence in TEXTS[node].split("."))


def test_sampled_negatives_are_the_other_rows_by_their_weights():
    left, right, noise = *RNG.normal(size=(2, 3, 4)).astype("f4"), np.array([1.0, 3, 0], "f4")
    scores = left @ right.T
    expected = np.logaddexp(0, -scores[2, 2]) + 2 * np.logaddexp(0, scores[2]) @ noise / 4
    assert training.sampled_loss(left, right, 2, noise)[2] == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize("name", slow_but(["tridnr", "cane", "mean", "gru", "bigru"], "mean"))
def test_nodes_without_edges_are_placed_by_their_text(name):
    adjacency = dense(PLAIN)
    adjacency[100:] = adjacency[:, 100:] = 0
    graph = nre.from_scipy(adjacency).with_texts(TEXTS)
    method, settings = (
        (getattr(nre, name), {}) if name in dir(nre) else (nre.cene, {"encoder": name})
    )
    vectors, split = method(KEY, graph, dim=16, **settings), (np.arange(100), np.arange(100, 150))
    assert nre.evaluate.node_classification(KEY, vectors, LABELS, splits=split).micro_f1 > 0.8


@pytest.mark.slow
def test_canes_vector_is_the_mean_of_its_contexts_and_new_texts_are_read(tmp_path):
    nre.cane(KEY, GRAPH, dim=8, num_epochs=2).save(tmp_path / "cane.npz")
    fitted, others = nre.load(tmp_path / "cane.npz"), np.flatnonzero(dense(GRAPH)[0])
    pairs = np.column_stack([0 * others, others])
    out, back = (nre.context_vectors(GRAPH, fitted, x) for x in (pairs, pairs[:, ::-1]))
    assert np.ptp(out[:, 0, 4:], axis=0).any()
    np.testing.assert_array_equal(out[:, 1, :4], fitted.vectors[others, :4])
    mean = nre.linalg.normalize(jnp.sum(out[:, 0, 4:] + back[:, 1, 4:], axis=0))
    np.testing.assert_allclose(fitted.vectors[0, 4:], mean, atol=1e-5)
    again = nre.infer(PLAIN.with_texts([x + " unseen" for x in TEXTS]), fitted)
    np.testing.assert_allclose(again.vectors, fitted.vectors, atol=1e-5)
    assert not nre.infer(nre.from_texts(TEXTS), fitted).scale(1).vectors.any()
    assert np.linalg.norm(cane.in_ball(jnp.array([3.0, 4]))) == pytest.approx(1)


@pytest.mark.slow
def test_pte_gives_new_documents_the_mean_of_their_known_words(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("".join(f"d{k} {x}\n" for k, x in enumerate(TEXTS)), "texts.txt")
    write("id,text\nx,w1 unseen w2 W2\ny,unseen\n", "new.csv")
    assert run(shlex.split("embed --texts texts.txt --method pte --dim 8 -o model.npz")) == 0
    assert run(shlex.split("infer model.npz --texts new.csv -o new.npz")) == 0
    fitted = nre.load("model.npz")
    words = dict(zip(fitted.vocabulary, fitted.parameters["words"], strict=True))
    expected = [sum(k * words[x] for x, k in Counter(["w1", "w2", "w2"]).items()) / 3, np.zeros(8)]
    np.testing.assert_allclose(nre.load("new.npz")[["x", "y"]], expected, atol=1e-6)
    with pytest.warns(nre.EdgesDropped):
        nre.pte(KEY, GRAPH, dim=8)
