import os
import signal
from pathlib import Path

import pytest
from click.testing import CliRunner

from goalpath.cli import main
from tests.dask_cluster import running_cluster


def pytest_configure():
    # A shell's background job ignores Ctrl+C, and so would the commands that tests start and interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of public test data."""
    folder = os.environ.get("GOALPATH_TEST_DATA")
    if not folder:
        pytest.skip("GOALPATH_TEST_DATA does not name the folder of public test data")
    return Path(folder)


@pytest.fixture
def cli():
    """Runs a command in this process. A crash is raised, not turned into an exit status."""
    return lambda *args, **options: CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False, **options)


@pytest.fixture(autouse=True)
def cache_dir(tmp_path_factory, monkeypatch):
    """Each test has its own cache of replies and vectors, and leaves that of the user alone."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("GOALPATH_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def cluster(tmp_path_factory):
    """A real Dask scheduler with two worker processes on loopback."""
    with running_cluster(tmp_path_factory.mktemp("dask")) as running:
        yield running
