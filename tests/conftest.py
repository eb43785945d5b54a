import os
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

import foldwise
from foldwise import _core

os.environ["MPLBACKEND"] = "agg"
# A background job inherits an ignored SIGINT, and the Ctrl-C tests would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.explicit, Phase.generate],  # Shrinking a slow example takes minutes.
    max_examples=int(os.environ.get("FOLDWISE_EXAMPLES", "60")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


BACKENDS = ["1 thread", "3 threads", "portable"]


@contextmanager
def use_backend(backend):
    _core.force_portable_simd(backend == "portable")
    try:
        with foldwise.config_context(n_threads=1 if backend == "1 thread" else 3):
            yield
    finally:
        _core.force_portable_simd(False)


@pytest.fixture(params=BACKENDS)
def backend(request):
    """Runs a test on one thread, on several, and without optional CPU features."""
    with use_backend(request.param):
        yield


@pytest.fixture
def each_backend():
    """Gives the results of some work on each of those."""
    return lambda work: [use_backend(backend)(work)() for backend in BACKENDS]


@pytest.fixture
def data_directory():
    if "FOLDWISE_DATA" not in os.environ:
        pytest.skip("set FOLDWISE_DATA to a directory with Ames.csv and bikeDetails.csv")
    return Path(os.environ["FOLDWISE_DATA"])
