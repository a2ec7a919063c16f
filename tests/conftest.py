import os

import jax
import pytest

import jaxnre as nre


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
def published():
    """`datasets.load`, if `JAXNRE_DATA` says where the files are."""
    if not os.environ.get("JAXNRE_DATA"):
        pytest.skip("set JAXNRE_DATA to run the tests on real data")
    return nre.datasets.load


@pytest.fixture(autouse=True, scope="module")
def _release_compiled_code():
    yield
    jax.clear_caches()  # each kernel holds memory maps, of which a process has a limited number
