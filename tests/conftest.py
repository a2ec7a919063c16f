import os

import jax
import matplotlib
import pytest

import jaxnre as nre
from jaxnre.base.platforms import PLATFORMS

matplotlib.use("agg")

# Most of the time goes into compiling, which these cut by a quarter at no cost to small inputs.
os.environ.setdefault(
    "XLA_FLAGS",
    "--xla_backend_optimization_level=1 --xla_llvm_disable_expensive_passes=true "
    "--xla_backend_extra_options=xla_cpu_disable_loop_unrolling=true",
)

# Not for files that compare bits with those of another process, which does optimise.
SMALL_GRAPHS_ONLY = {
    f"test_{name}"
    for name in (
        "contract",
        "collections",
        "layers",
        "static_methods",
        "cli",
        "coarsening",
        "growth",
        "graph",
        "groups",
        "proximity",
        "sweeps",
        "text",
        "topics",
        "typed",
        "observed",
        "events",
        "dynamic",
        "streams",
    )
}


@pytest.fixture
def compilations():
    """The names of the functions that get compiled from now on."""
    names = []

    def listen(event, duration, **details):
        if event.endswith("backend_compile_duration"):
            names.append(details.get("fun_name"))

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield names
    jax.monitoring.unregister_event_duration_listener(listen)


@pytest.fixture
def kernels_of(monkeypatch):
    """From now on, trace with the kernels and batch shapes of another backend."""

    def choose(backend):
        monkeypatch.setitem(PLATFORMS, jax.default_backend(), PLATFORMS[backend])
        jax.clear_caches()

    yield choose
    jax.clear_caches()


@pytest.fixture
def optimised():
    """Compile with LLVM's optimisations, in a file of `SMALL_GRAPHS_ONLY`."""
    jax.config.update("jax_disable_most_optimizations", False)
    yield
    jax.config.update("jax_disable_most_optimizations", True)


@pytest.fixture
def write(tmp_path):
    """Put text or bytes into a new file, and give its path."""

    def write(content, name="edges.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def read(write):
    """`read_graph` of text or bytes."""
    return lambda content, name="edges.txt", **more: nre.read_graph(write(content, name), **more)


@pytest.fixture
def published():
    """`datasets.load`, if `JAXNRE_DATA` says where the files are."""
    if not os.environ.get("JAXNRE_DATA"):
        pytest.skip("set JAXNRE_DATA to run the tests on real data")
    return nre.datasets.load


@pytest.fixture(autouse=True, scope="session")
def _compile_cache(tmp_path_factory):
    """The caches in memory are often cleared. This one spares compiling the same code again."""
    own = tmp_path_factory.getbasetemp()
    common = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    folder = os.environ.get("JAXNRE_TEST_CACHE", common / "compiled")
    jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_traceback_in_locations_limit", 0)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


@pytest.fixture(autouse=True, scope="module")
def _compiled_code(request):
    """On small graphs compiling is nearly all the time, so it skips LLVM's optimisations."""
    jax.config.update("jax_disable_most_optimizations", request.path.stem in SMALL_GRAPHS_ONLY)
    yield
    jax.clear_caches()  # each kernel holds memory maps, of which a process has a limited number
