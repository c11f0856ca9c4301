import os

import pytest

from inspector.models.hub import LONGEST_WAIT_SECONDS

# As `hub` does for itself: some tests reach the Hub through transformers alone.
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT", 0)) > LONGEST_WAIT_SECONDS:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(LONGEST_WAIT_SECONDS)


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """No test reads or writes the user's stored runs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOGIT_INSPECTOR_HOME", str(tmp_path_factory.mktemp("home")))
        yield
