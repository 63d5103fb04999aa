import os

from hypothesis import HealthCheck, settings

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")
