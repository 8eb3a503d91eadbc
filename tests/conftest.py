import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_vector_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SKLTEXT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder that holds data/, cases/ and nltk_data/, none of which is in the repository."""
    folder = os.environ.get("SKLTEXT_TEST_DATA")
    if not folder:
        pytest.skip("needs the public data sets: set SKLTEXT_TEST_DATA to their folder")
    return Path(folder)
