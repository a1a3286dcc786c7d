from contextlib import ExitStack
from functools import cache

import pytest

from goalpath.tools.toolbox import open_toolbox
from tests.generator.stand_ins import TOOLSETS


@pytest.fixture(scope="package")
def toolbox():
    """The toolbox of a file in toolsets/, by its stem."""
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(open_toolbox(TOOLSETS / f"{name}.py")))
