import pytest

from tests.audit.datasets import Folder


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
