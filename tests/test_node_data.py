import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.io
import scipy.sparse

import jaxnre as nre

GRAPH = nre.from_edges([("c", "042"), ("042", "42")])
LABELS = {"42": "red", "c": "blue", "042": "red"}


@pytest.mark.parametrize(
    "text",
    [
        "42 red\nc blue\n042 red",
        "\ufeffId;Label;modularity_class\r\n42;x;red\r\nc;y;blue\r\n042;z;red\r\n",
        ",name,node,ml_target\n0,x,42,red\n1,y,c,blue\n2,z,042,red\n",
        "Colours\ngene\tcolour\n42\tred\nc\tblue\n042\tred\n",
    ],
)
def test_labels_are_joined_by_id(write, text):
    labels = nre.read_labels(write(text), GRAPH)
    assert labels == LABELS
    assert nre.join_labels(GRAPH.ids, labels).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("0 a b\n1 b\n", "x.txt"),
        ("0,a\n1,b\n0,b\n", "x.csv"),
        ('{"0": ["a", "b"], "1": "b"}', "x.json"),
    ],
)
def test_several_labels_a_node_and_whole_numbers_for_ids(write, text, name):
    assert nre.read_labels(write(text, name), nre.from_edges([(0, 1)])) == {0: ["a", "b"], 1: "b"}


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("0 1 0\n1 1 1\n2 0 1\n", {}, ["0", ["0", "1"], "1"]),
        ("id,red,blue\n0,1,0\n1,1,1\n2,0,1\n", {}, ["red", ["red", "blue"], "blue"]),
        ("id,x,y,age_group,label\n0,1,1,u,a\n1,2,1,u,a\n2,2,3,v,b\n", {}, list("aab")),
        ("Id,Label,party\n0,Ann,a\n1,Bo,a\n2,Cy,b\n", {}, list("aab")),
        ("0 1 1 a\n1 0 1 a\n2 0 0 b\n", {"column": 4}, list("aab")),
        ('0,"[1, 2]"\n1,[1]\n2,[2]\n', {"separator": ","}, [["1", "2"], "1", "2"]),
        ("0 -1\n1 1\n2 1\n", {}, ["-1", "1", "1"]),
        (",0\n0,a\n1,a\n2,b\n", {}, list("aab")),
    ],
)
def test_which_cells_are_labels(write, text, settings, expected):
    assert list(nre.read_labels(write(text), nre.ring(3), **settings).values()) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 1 1 a\n1 0 1 a\n", "`column`"),
        ("0,a|b\n1,a\n", "`separator`"),
        ("0\n1\n0\n", "one column"),
    ],
)
def test_ambiguous_labels_are_refused(write, text, cause):
    with pytest.raises(nre.InputError, match=cause):
        nre.read_labels(write(text), nre.ring(3))


def test_placeholders_among_numbered_classes_are_no_labels(write):
    with pytest.warns(nre.TableMismatch, match=r"2 \(2, 3\)"):
        assert nre.read_labels(write("0 0\n1 1\n2 -1\n3 NA\n"), nre.ring(4)) == {0: "0", 1: "1"}


def test_a_frames_leftover_row_numbers_are_not_taken_for_ids():
    frame = pd.DataFrame({"paper": [2, 1, 0], "label": [["a", "b"], ["a"], ["b"]]}).sort_values(
        "paper"
    )
    with pytest.raises(nre.InputError, match="`id_column`"):
        nre.read_labels(frame, nre.ring(3))
    assert nre.read_labels(frame, nre.ring(3), id_column="paper") == {0: "b", 1: "a", 2: ["a", "b"]}


def test_labels_from_frames_attributes_and_matrices(tmp_path):
    columns = {"label": list(LABELS.values()), "id": list(LABELS)}
    network = GRAPH.to_networkx()
    nx.set_node_attributes(network, LABELS, "value")
    nx.write_gml(network, tmp_path / "x.gml")
    frames = pl.DataFrame(columns), pd.DataFrame(columns).set_index("id")
    assert all(nre.read_labels(x, GRAPH) == LABELS for x in (*frames, tmp_path / "x.gml"))
    scipy.io.savemat(tmp_path / "x.mat", {"group": [[1, 1], [0, 1], [1, 0]]})
    assert nre.read_labels(tmp_path / "x.mat", nre.ring(3)) == {0: ["0", "1"], 1: "1", 2: "0"}


def test_what_is_missing_on_either_side_is_reported(write):
    with pytest.warns(nre.TableMismatch) as said:
        assert nre.read_labels(write("z,red\n42,red\nc,\n"), GRAPH) == {"42": "red"}
    assert ["'z'" in str(said[0].message), "2 ('c', '042')" in str(said[1].message)] == [True] * 2
    with pytest.raises(nre.InputError, match="No id"):
        nre.read_labels(write("1,red\n2,red\n"), GRAPH)
    with pytest.raises(nre.InputError, match="`column`: age, town"):
        nre.read_labels(write("id,age,town\nc,1,x\n42,1,x\n"), GRAPH)


@pytest.mark.parametrize(
    "text",
    [
        "42 1 2.5\nc 3 4\n042 5 6\n",
        "id;0;1\n42;1;2,5\nc;3;4\n042;5;6\n",
        ",0,1\n42,1,2.5\nc,3,4\n042,5,6",
    ],
)
def test_features_come_in_the_graphs_order(write, text):
    graph = GRAPH.with_features(nre.read_features(write(text), GRAPH))
    assert graph.features.tolist() == [[3, 4], [5, 6], [1, 2.5]]


def test_missing_features_are_an_error_or_zeros(write):
    path = write("id,name,x\n42,a,1\nc,b,2\n")
    with pytest.raises(nre.InputError, match=r"1 \('042'\).*`missing`"):
        nre.read_features(path, GRAPH, columns=["x"])
    with pytest.warns(nre.TableMismatch, match="042"):
        found = nre.read_features(path, GRAPH, columns=["x"], missing="zeros")
    np.testing.assert_array_equal(found, [[2], [0], [1]])


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ("042,nan", "not finite"),
        ("042,tall", "not a number"),
        ("042,", "missing"),
        ("c,1", "already"),
    ],
)
def test_bad_features_are_named_with_their_line(write, last, cause):
    with pytest.raises(nre.InputError, match=f"line 3.*{cause}"):
        nre.read_features(write(f"42,1\nc,2\n{last}\n"), GRAPH)


@pytest.mark.parametrize("gap", [" ", "\t"])
def test_features_can_be_items_by_column(write, gap):
    graph = nre.from_edges([("a", "b"), ("b", "c")])
    path = write(f"c{gap}0:1 3:2.5\na{gap}1:-1e0\nb\n", "words.txt")
    expected = [[0, -1, 0, 0], [0, 0, 0, 0], [1, 0, 0, 2.5]]
    np.testing.assert_array_equal(nre.read_features(path, graph).toarray(), expected)
    with pytest.raises(nre.InputError, match="line 2"):
        nre.read_features(write(f"c{gap}0:1\na{gap}1:nan\nb{gap}2:1\n", "words.txt"), graph)


def test_features_can_be_a_stored_matrix_by_row_number(tmp_path):
    np.save(tmp_path / "x.npy", np.arange(6).reshape(3, 2))
    scipy.sparse.save_npz(tmp_path / "x.npz", scipy.sparse.csr_array(np.arange(6).reshape(3, 2)))
    for name in "x.npy", "x.npz":
        graph = nre.from_edges([("2", "0"), ("0", "1")])
        found = graph.with_features(nre.read_features(tmp_path / name, graph)).features
        np.testing.assert_array_equal(found, [[4, 5], [0, 1], [2, 3]])
        with pytest.raises(nre.InputError, match="Nodes without a row"), pytest.warns():
            nre.read_features(tmp_path / name, nre.from_edges([(1, 2), (2, 3)]))


@pytest.mark.filterwarnings("ignore::jaxnre.TableMismatch")
def test_gaps_in_a_frame_change_no_other_label():
    ids = nre.Ids([1e-5, 2.5, 3.5])
    frame = pl.DataFrame({"id": list(ids), "one": [1, None, 2], "many": [[1, 2], [1, None], [2]]})
    assert nre.read_labels(frame, ids, column="one") == {1e-5: "1", 3.5: "2"}
    assert nre.read_labels(frame, ids, column="many") == {1e-5: ["1", "2"], 2.5: "1", 3.5: "2"}
