from contextlib import ExitStack
from datetime import date
from functools import cache

import pytest

from goalpath.generator.bench import Bench
from goalpath.generator.grounding import Grounds
from goalpath.generator.guided import guided_plan
from goalpath.generator.verification import verify
from goalpath.tools.toolbox import open_toolbox
from tests.generator.stand_ins import TOOLSETS, Agreeable

TODAY = date(2026, 6, 10)


@pytest.fixture(scope="package")
def toolbox():
    """The toolbox of a file in toolsets/, by its stem."""
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(open_toolbox(TOOLSETS / f"{name}.py")))


@pytest.fixture
def plan(toolbox):
    def planned(tools, story, model=None):
        bench = Bench(toolbox(tools))
        found = guided_plan(story, bench, model or Agreeable(), TODAY)
        verify(found, Grounds(story, TODAY), bench)
        return found

    return planned
