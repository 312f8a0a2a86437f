import os

from hypothesis import HealthCheck, settings
from shared_data import SHARED

os.environ.setdefault("TIEWISE_DATA", str(SHARED / "data" / "originals"))
os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
