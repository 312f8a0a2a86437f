import os

import pytest
from hypothesis import HealthCheck, settings
from shared_data import SHARED

from tiewise.terms.design import TERMS

os.environ.setdefault("TIEWISE_DATA", str(SHARED / "data" / "originals"))
os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def forget_own_terms():
    before = dict(TERMS)
    yield
    TERMS.clear()
    TERMS.update(before)
