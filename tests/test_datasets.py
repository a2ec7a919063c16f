import functools
import hashlib
import http.server
import re
import threading

import pytest

import jaxnre as nre

FILES = {"edges.txt": b"10 2\n2 7\n", "labels.txt": b"node label\n7 1\n2 0\n10 0\n11 1\n"}


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A set named "toy", served from a folder on this machine."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        files = []
        for name, content in FILES.items():
            (folder / name).write_bytes(content)
            url = f"http://127.0.0.1:{server.server_port}/{name}"
            files.append({"name": name, "url": url, "sha256": hashlib.sha256(content).hexdigest()})
        monkeypatch.setitem(nre.datasets.catalog(), "toy", {"labels": "columns", "files": files})
        monkeypatch.setenv("JAXNRE_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()


def test_a_set_is_downloaded_once_and_joined_by_id(served):
    graph, labels = nre.datasets.load("toy")
    assert (graph.ids, graph.num_edges, labels.tolist()) == ([2, 7, 10, 11], 2, [0, 1, 0, 1])
    (served / "edges.txt").unlink()
    assert nre.datasets.load("toy").graph.num_edges == 2


def test_a_changed_download_is_refused_and_not_kept(served, tmp_path):
    (served / "edges.txt").write_text("1 2\n")
    with pytest.raises(nre.InputError, match="sha256"):
        nre.datasets.load("toy")
    assert not list((tmp_path / "cache" / "toy").iterdir())


def test_a_failed_download_says_which_file_to_put_where(served, tmp_path):
    (served / "edges.txt").unlink()
    with pytest.raises(nre.InputError, match=re.escape(str(tmp_path / "cache/toy/edges.txt"))):
        nre.datasets.load("toy")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(nre.InputError, match="blogcatalog"):
        nre.datasets.load("blog")
