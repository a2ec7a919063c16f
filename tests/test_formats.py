import bz2
import io
import tarfile
import zipfile

import networkx as nx
import numpy as np
import polars as pl
import pytest
import scipy.io
import scipy.sparse

import jaxnre as nre
from tests.graphs import SMALL, dense, edges_of

GRAPHML = """<?xml version="1.0"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="d0" for="edge" attr.name="weight" attr.type="double"><default>2</default></key>
<graph edgedefault="directed"><node id="042"/><node id="b"/><node id="Köln"/>
<edge source="042" target="b"/></graph></graphml>"""
GML = """Creator "x"\ngraph\n[ directed 1 node [ id 1 label "Köln" ] node [ id 2 label "b" ]
node [ id 5 label "c" ] edge [ source 2 target 1 value 3 ] edge [ source 2 target 1 ] ]"""
MARKET = "MatrixMarket matrix coordinate"


@pytest.mark.parametrize(
    ("text", "edges", "directed"),
    [
        (f"%%{MARKET} real symmetric\n3 3 1\n2 1 0.5\n", [("1", "2", 0.5)], False),
        (f"%{MARKET} pattern general\r\n% a comment\r\n3 3 1\r\n2 1", [("2", "1", 1)], True),
        (f"%%{MARKET} integer general\n1 2 1\n1 1 4\n", [("left:1", "right:1", 4)], False),
        (
            "% bip unweighted\n% 2 1 2\n1 1\n1 2\n",
            [("left:1", f"right:{k}", 1) for k in "12"],
            False,
        ),
        ("*Vertices 3\n*Arcs\n1 2\n", [("1", "2", 1)], True),
        ("% a comment\n*vertices 3\n*Arcs\n*Edges\n1 2 0.5 c Red\n", [("1", "2", 0.5)], False),
        (
            '*Vertices 3\n2 "a, b" 0.1 0.2\n1 042\n3 "c"\n*Arcslist\n1 2 3\n',
            [("042", "a, b", 1), ("042", "c", 1)],
            True,
        ),
        (
            "*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3 c Red\n",
            [("1", "2", 1), ("2", "3", 1), ("3", "2", 1)],
            True,
        ),
        ("*Vertices 3\n*Matrix\n0 2 0\n2 0 0\n0 0 0\n", [("1", "2", 2)], False),
        (GRAPHML, [("042", "b", 2)], True),
        (GML, [("b", "Köln", 4)], True),
    ],
)
def test_what_a_file_declares_is_honoured_whatever_its_name(read, text, edges, directed):
    for graph in read(text), read(bz2.compress(f"\ufeff{text}".encode()), "graph.bz2"):
        assert (edges_of(graph), graph.num_nodes, graph.directed) == (edges, 3, directed)


WRITERS = {
    "graphml": nx.write_graphml,
    "graphml.gz": nx.write_graphml,
    "gml": nx.write_gml,
    "gexf": nx.write_gexf,
    "net": nx.write_pajek,
    "mtx": lambda network, path: scipy.io.mmwrite(path, nx.to_scipy_sparse_array(network)),
    "npz": lambda network, path: scipy.sparse.save_npz(path, nx.to_scipy_sparse_array(network)),
    "npy": lambda network, path: np.save(path, nx.to_numpy_array(network)),
}


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("name", SMALL)
def test_what_other_libraries_write_reads_back(tmp_path, name, suffix):
    graph, path = nre.from_scipy(SMALL[name]), tmp_path / f"graph.{suffix}"
    WRITERS[suffix](graph.to_networkx(), str(path))
    found = nre.read_graph(path)
    assert found.directed == graph.directed
    np.testing.assert_allclose(dense(found), dense(graph), rtol=1e-6)
    np.testing.assert_array_equal(dense(nre.read_graph(path, weight=False)), dense(graph) > 0)


@pytest.mark.parametrize("text", ["# x\nC# 042 42\n042 C#\nz\n", "C#: 042, 42\n042: C#\nz:\n"])
def test_adjacency_lists(read, text):
    for graph in read(text, "graph.adjlist"), read(text, format="adjacency_list"):
        assert graph.ids == ["C#", "042", "42", "z"]
        assert edges_of(graph) == [("C#", "042", 1), ("C#", "42", 1)]


def test_archives_of_arrays(tmp_path):
    matrix, path = scipy.sparse.csr_array(SMALL["weighted"]), tmp_path / "graph.npz"
    parts = {f"adj_{x}": getattr(matrix, x) for x in ("data", "indices", "indptr", "shape")}
    np.savez(path, **parts, attr_matrix=np.eye(12), names=np.array([{}], object))
    np.testing.assert_allclose(dense(nre.read_graph(path)), SMALL["weighted"], rtol=1e-6)
    assert nre.read_graph(path).features.shape == (12, 12)
    np.savez(path, edge_index=[[0, 1], [1, 0]], x=np.ones((3, 3)))
    assert (edges_of(nre.read_graph(path)), nre.read_graph(path).num_nodes) == ([(0, 1, 1)], 3)


def test_workbooks_and_parquet(tmp_path):
    frame = pl.DataFrame({"Source": ["042", "Köln"], "Target": ["7", "042"], "Weight": [0.5, 2]})
    frame.write_excel(tmp_path / "edges.xlsx")
    frame.write_parquet(tmp_path / "edges.parquet")
    for name in "edges.xlsx", "edges.parquet":
        assert edges_of(nre.read_graph(tmp_path / name)) == [("042", "7", 0.5), ("042", "Köln", 2)]
    pl.DataFrame({"from": [1, 1234567890123], "to": [2, 1]}).write_excel(tmp_path / "numbers.xlsx")
    assert nre.read_graph(tmp_path / "numbers.xlsx").ids == ["1", "2", "1234567890123"]


def test_downloads_are_read_from_inside_their_archives(tmp_path):
    with tarfile.open(tmp_path / "konect.tar.bz2", "w:bz2") as archive:
        for name, text in ("x/README.x", b"-"), ("x/meta.x", b"-"), ("x/out.x", b"% asym\n2 1\n"):
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text))
    assert nre.read_graph(tmp_path / "konect.tar.bz2").directed
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        archive.writestr("a.edges", "1,2\n")
        archive.writestr("a.node_labels", "1\n")
    with pytest.raises(nre.InputError, match=r"a\.edges.*`member`"):
        nre.read_graph(tmp_path / "two.zip")
    assert nre.read_graph(tmp_path / "two.zip", member="a.edges").ids == ["1", "2"]


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        (f"%%{MARKET} real general\n3 3 2\n2 1 0.5\n", "a.mtx", "Matrix Market"),
        (f"%%{MARKET} real general\n3 3 1\n2 1 -1\n", "a.mtx", "from '2' to '1'"),
        (f"%%{MARKET} real general\n9000000000 9000000000 1\n2 1 1\n", "a.mtx", "declares"),
        ("*Vertices 9000000000\n*Arcs\n1 2\n", "a.net", "declares"),
        ("*Vertices 2\n*Arcs\n1 2\n1 3\n", "a.net", "line 4"),
        (GRAPHML[:-20], "a.graphml", "GraphML"),
        (GML[:-5], "a.gml", "GML"),
        ("junk", "a.npz", "NumPy"),
        ("junk", "a.xlsx", "workbook"),
        ("junk", "a.zip", "a.zip"),
        ("{}", "a.json", "no format that is read"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(read, text, name, cause):
    with pytest.raises(nre.InputError, match=cause):
        read(text, name)


@pytest.mark.parametrize(
    "text", [",id,x0\n0,10,0.5\n", "x0,x1,id\n0.5,1,10\n", "a,0.5\nb,1\n", "id;x0\na;1\n"]
)
def test_vectors_whose_first_column_may_not_be_ids_are_refused(write, text):
    with pytest.raises(nre.InputError, match="first column is `id`"):
        nre.load(write(text, "vectors.csv"))
    assert nre.load(write("id,x0\na,1\n\n", "spaced.csv")).ids == ["a"]
