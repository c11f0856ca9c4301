import pytest


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """No test reads or writes the user's stored runs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOGIT_INSPECTOR_HOME", str(tmp_path_factory.mktemp("home")))
        yield
