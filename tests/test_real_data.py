"""These need the benchmark sets, and are skipped unless `JAXNRE_DATA` is set."""

import numpy as np
import pytest

import jaxnre as nre
from jaxnre.evaluate import node_classification, split_nodes
from tests.graphs import KEY
from tests.test_evaluate import liblinear_scores

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", nre.datasets.names())
def test_every_set_loads_with_labels_in_step_with_its_rows(published, name):
    graph, labels = published(name)
    assert len(labels) == graph.num_nodes
    count = np.sum(labels.any(axis=1) if labels.ndim == 2 else labels >= 0)
    some = {"hepth_text": 0, "m10": 10_310, "acm_hin": 4019, "aminer_hin": 22_942}
    assert count == some[name] if name in some else count > 0.95 * len(labels)


def test_blogcatalog_has_its_published_size(published):
    graph, labels = published("blogcatalog")
    assert (graph.num_nodes, graph.num_edges, labels.shape[1]) == (10_312, 333_983, 39)


@pytest.mark.parametrize(
    ("method", "figure"),
    [(nre.embed, 39.0), (nre.netmf, 38.36), (nre.grarep, 38.24), (nre.deepwalk, 34.9)],
)
def test_one_key_comes_near_the_figure_on_blogcatalog(published, method, figure):
    graph, labels = published("blogcatalog")
    assert 100 * node_classification(KEY, method(KEY, graph), labels).micro_f1 > figure - 0.5


def test_the_classifier_agrees_with_liblinear_on_cora(published):
    graph, labels = published("cora")
    vectors, member = np.asarray(nre.embed(KEY, graph).vectors), np.eye(7, dtype=bool)[labels]
    splits = zip(*map(np.asarray, split_nodes(KEY, labels)), strict=True)
    expected = np.mean([liblinear_scores(vectors, member, *split) for split in splits], axis=0)
    scores = node_classification(KEY, vectors, labels)
    np.testing.assert_allclose([scores.micro_f1, scores.macro_f1], expected, atol=0.003)


def test_spae_survives_the_clustered_singular_values_of_ppi(published):
    assert np.isfinite(nre.spae(KEY, published("ppi").graph).vectors).all()


@pytest.mark.parametrize(("method", "figure"), [(nre.tadw, 81), (nre.fsada, 80)])
def test_features_reach_their_figure_on_cora(published, method, figure):
    graph, labels = published("cora")
    assert 100 * node_classification(KEY, method(KEY, graph), labels).micro_f1 > figure


def test_gcn_comes_near_its_figure_on_the_standard_split(published):
    (graph, labels), (train, validation, test) = (
        published("cora"),
        nre.datasets.standard_split("cora"),
    )
    fitted = nre.gcn(KEY, graph, labels=labels, train=train, validation=validation)
    assert np.mean(np.argmax(fitted.memberships, axis=1)[test] == labels[test]) > 0.8


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("mutag", (188, 3371, 3721)),
        ("letter_med", (2250, 10518, 7213)),
        ("aids", (2000, 31385, 32390)),
    ],
)
def test_the_graph_sets_have_their_published_sizes(published, name, sizes):
    graphs, labels = nre.datasets.load_graph_set(name)
    assert (len(labels), graphs.n_node.sum(), graphs.n_edge.sum() / 2) == sizes


def test_edge_bank_has_its_published_score(published):
    events = nre.datasets.load_events("uci_messages").events
    assert (events.num_nodes, events.num_events, events.to_graph().num_edges) == (
        1899,
        59835,
        20296,
    )
    scores = nre.evaluate.future_links(KEY, nre.evaluate.edge_bank, events)
    assert float(scores.ap) == pytest.approx(0.762, abs=0.006)
