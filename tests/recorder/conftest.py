import pytest

from goalpath.recorder.background_proxy import background_proxy
from tests.recorder.loopback import as_told, upstream


@pytest.fixture
def model():
    """The URL of a scripted upstream that answers as each request tells it."""
    with upstream(as_told) as server:
        yield server.url


@pytest.fixture
def proxy(model):
    with background_proxy(model) as running:
        yield running


@pytest.fixture(autouse=True)
def _own_configuration(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
    monkeypatch.delenv("GOALPATH_REDACT_KEY", raising=False)
