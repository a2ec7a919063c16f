import numpy as np
import polars as pl
import pytest
from matplotlib import pyplot
from sklearn.decomposition import PCA

import jaxnre as nre
from jaxnre import plot
from tests.graphs import KEY

RNG = np.random.default_rng(0)
PATH = nre.from_edges([("a", "b"), ("b", "c"), ("c", "d")])
PLACES = np.arange(8.0).reshape(4, 2)
CLASSES = np.arange(60) % 3
VECTORS = 9 * np.eye(5)[CLASSES] * [1, 2, 3, 1, 1] + RNG.normal(size=(60, 5))
TABLE = pl.DataFrame(
    [
        ("m", dim, order, 0, run, order / dim + run)
        for dim in (2, 4)
        for order in (3, 1)
        for run in (0, 1)
    ],
    ["method", "dim", "order", "seed", "run", "auc"],
    orient="row",
)


@pytest.fixture(autouse=True)
def _draw_and_close():
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).canvas.draw()
    pyplot.close("all")


def test_pca_matches_scikit_learn():
    expected = PCA(2).fit_transform(VECTORS)
    np.testing.assert_allclose(np.abs(plot.project(VECTORS)), np.abs(expected), atol=1e-3)


@pytest.mark.parametrize(
    "projection", ["pca", "tsne", pytest.param("umap", marks=pytest.mark.slow)]
)
@pytest.mark.filterwarnings("ignore::ImportWarning")
def test_a_points_nearest_other_has_its_colour(projection):
    ax = pyplot.subplots()[1]
    assert plot.embedding(VECTORS, CLASSES, projection=projection, ax=ax) is ax
    points, shades = ax.collections[0].get_offsets(), ax.collections[0].get_facecolors()
    gaps = np.linalg.norm(points[:, None] - points, axis=2) + 1e9 * np.eye(60)
    np.testing.assert_array_equal(shades[gaps.argmin(axis=1)], shades)
    assert len(np.unique(shades, axis=0)) == 3


def test_the_users_text_stays_text():
    ax = plot.graph(PATH, {"a": r"$\bad$", "b": "_hidden"})
    assert [x.get_text().strip() for x in ax.get_legend().get_texts()] == [r"\$\bad\$", "_hidden"]
    graph = nre.from_edges([("<script>", "b")])
    for shown in graph, nre.Embedding(np.eye(2), graph.ids):
        assert "&lt;script&gt;" in shown._repr_html_()


def test_distances_have_a_panel_for_each_scale():
    vectors = np.array([[1.0, 0, 1], [1, 1, -2], [0, 1, 3], [-1, 0, 1]])
    embedding = nre.Embedding(vectors, PATH.ids, scale_widths=(2, 1)).select("dcba")
    axes = plot.distances(PATH, embedding, "a", positions=PLACES)
    shown = axes[0].collections[2]
    order = np.argsort(shown.get_offsets()[:, 0])
    np.testing.assert_allclose(shown.get_array()[order], [0, 1 - 0.5**0.5, 1, 2], atol=1e-6)
    assert [ax.get_title() for ax in axes] == ["scale 1", "scale 2"]


@pytest.mark.parametrize("sampler", [nre.sampling.infection_times, nre.sampling.cascades])
def test_a_cascade_grows_from_panel_to_panel(sampler):
    times = sampler(KEY, PATH, [0], probability=1.0)
    axes = plot.cascade(PATH, times, moments=[0, 2], positions=PLACES)
    assert [len(ax.collections[2].get_offsets()) for ax in axes] == [1, 3]
    assert plot.outbreaks(times).lines[-1].get_ydata()[[0, 150, -1]].tolist() == [1, 2, 4]


def test_sweeps_are_drawn_as_their_means():
    lines = [line.get_xydata().tolist() for line in plot.curves(TABLE, "order").lines]
    assert lines == [[[1, 1], [3, 2]], [[1, 0.75], [3, 1.25]]]
    assert plot.heatmap(TABLE, "order", "dim").images[0].get_array().tolist() == [
        [2, 1],
        [1.25, 0.75],
    ]
    with pytest.raises(nre.InputError, match="Choose from method, dim, order"):
        plot.curves(TABLE, "window")
    with pytest.raises(nre.InputError, match="'dim' varies too"):
        plot.heatmap(TABLE, "order", "method")


def test_losses_are_drawn_by_round():
    trained = nre.Embedding(np.eye(2), "ab", losses=np.array([3.0, 2.0]))
    assert plot.loss(trained).lines[0].get_xydata().tolist() == [[1, 3], [2, 2]]
    with pytest.raises(nre.InputError, match="no losses"):
        plot.loss(nre.Embedding(np.eye(2), "ab"))


def test_a_hierarchy_is_drawn_with_each_node_at_the_centre_of_its_members():
    graph, labels = nre.karate_club()
    hierarchy = nre.proximity.coarsen(graph, min_nodes=10)
    positions = np.random.default_rng(0).normal(size=(34, 2))
    axes = plot.hierarchy(hierarchy, labels, positions=positions)
    members = np.eye(hierarchy.sizes[-1])[np.asarray(hierarchy.ancestors(len(axes) - 1))]
    assert len(axes) == len(hierarchy.sizes)
    centres = axes[-1].collections[-1].get_offsets()
    np.testing.assert_allclose(centres, np.linalg.pinv(members) @ positions, atol=1e-5)


def test_trajectories_join_by_id_and_skip_absent_nodes():
    first = nre.Embedding(np.array([[0.0, 0], [1, 1], [-3, 0]]), ["$a$", "c", "b"])
    last = nre.Embedding(np.array([[-3.0, 0], [3, 0], [0, 2], [0, -2]]), ["b", "c", "$a$", "d"])
    paths = nre.plot.trajectories([first, last], ["c", "$a$"]).lines
    assert [x.get_xydata().tolist() for x in paths] == [[[1, 1], [3, 0]], [[0, 2]]]


@pytest.mark.slow
def test_a_large_layout_keeps_blocks_together():
    graph, blocks = nre.block_model(KEY, 600, num_blocks=4, mixing=0.2)
    points = plot.layout(graph)
    gaps = np.linalg.norm(points[:, None] - points, axis=2) + 1e9 * np.eye(600)
    assert np.mean(blocks[gaps.argmin(axis=1)] == blocks) > 0.97
    assert np.median(gaps.min(axis=1)) > 1e-3 * points.std()
