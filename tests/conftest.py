import os
import random

import pytest
from hypothesis import HealthCheck, settings

# As the command does. Two test workers whose idle threads spin would starve each other.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# The same examples in every run. A first call may compile, so there is no deadline.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def cli(capsys):
    """Run a command in this process: `status, out, err = cli("measure", path)`."""
    from eventlab.cli import run

    def call(*arguments):
        status = run([str(each) for each in arguments])
        return status, *capsys.readouterr()

    return call


@pytest.fixture
def untouched_global_random_state():
    """Fail a test that draws from Python's or numpy's global generator."""

    import numpy as np

    def state():
        legacy = np.random.get_state()  # noqa: NPY002
        return random.getstate(), legacy[1].tobytes(), legacy[2]

    before = state()
    yield
    assert state() == before
