"""Two processes, joined by `jax.distributed` on the loopback address."""

import os
import socket
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import jaxnre as nre
from tests.graphs import KEY, gram

SCRIPT = """
import sys, jax
address, number, folder = sys.argv[1:]
jax.config.update("jax_num_cpu_devices", 1)
jax.distributed.initialize(
    address, 2, int(number), coordinator_bind_address=address, cluster_detection_method="deactivate"
)
# JAX would have Gloo listen on the address of the host's name.
from jax._src import distributed, xla_bridge
from jax._src.lib import _jax
gloo = _jax.make_gloo_tcp_collectives(distributed.global_state.client, hostname="127.0.0.1")
xla_bridge.register_backend_factory("cpu", lambda: xla_bridge.make_cpu_client(gloo),
fail_quietly=False)

import jaxnre as nre
key = jax.random.key(0)
data = nre.block_model(key, 600, num_blocks=4)

def stop(done, total):
    if done == 3:
        raise KeyboardInterrupt

with nre.sharded():
    nre.embed(key, data.graph, dim=8, num_cells=64).save(f"{folder}/embed.npz")
    settings = dict(dim=8, num_walks=1, walk_length=20, checkpoint=nre.Checkpoint(folder, every=0))
    try:
        nre.deepwalk(key, data.graph, progress=stop, **settings)
    except KeyboardInterrupt:
        fitted = nre.deepwalk(key, data.graph, **settings)
    assert [x.data.shape for x in fitted.vectors.addressable_shards] == [(300, 8)]
    fitted.save(f"{folder}/deepwalk.npz")
    table = nre.evaluate.sweep(nre.arope, data, {"weights": [[1, 0], [1, 1]]}, dim=4, num_splits=1)
table.write_csv(f"{folder}/sweep{number}.csv")
assert nre.evaluate.node_classification(key, nre.gathered(fitted), data.labels).micro_f1 > 0
"""


@pytest.mark.slow
def test_two_processes_give_what_one_does(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    direct = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    processes = [
        subprocess.Popen([sys.executable, "-c", SCRIPT, address, number, tmp_path], env=direct)
        for number in "01"
    ]
    try:
        assert [process.wait(400) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    data = nre.block_model(KEY, 600, num_blocks=4)
    for single in [
        nre.embed(KEY, data.graph, dim=8, num_cells=64),
        nre.deepwalk(KEY, data.graph, dim=8, num_walks=1, walk_length=20),
    ]:
        joint = nre.load(tmp_path / f"{single.method}.npz")
        np.testing.assert_allclose(gram(joint.vectors), gram(single.vectors), atol=5e-3)
    table = nre.evaluate.sweep(nre.arope, data, {"weights": [[1, 0], [1, 1]]}, dim=4, num_splits=1)
    for number in "01":
        joint = pl.read_csv(tmp_path / f"sweep{number}.csv")
        np.testing.assert_allclose(joint["micro_f1"], table["micro_f1"], atol=0.01)
