import os
from pathlib import Path

import pytest

from goalpath import InputError
from tests.simulator.shop import CANCEL, STATUS

# The worker that first cancels the order dies, if the file `die` is there.
AGENT = f"""
import os, signal, sys
from pathlib import Path
sys.path.append({str(Path(__file__).parents[2])!r})
from tests.simulator.shop import call, clerk
here = Path(__file__).parent
def agent(messages):
    (here / f"pid-{{os.getpid()}}").touch()
    if messages[-1]["content"] == "It is A17" and (here / "die").exists():
        (here / "die").rename(here / "died")
        os.kill(os.getpid(), signal.SIGKILL)
    return clerk(messages)
"""
CASES = {"cancel": CANCEL, "status": STATUS, "wrong": STATUS | {"starting_sentence": "B2?", "user_prompts": []}}


def without_times(verdicts):
    return [v.model_dump(exclude={"metrics": {"average_agent_response_time"}}) for v in verdicts.values()]


@pytest.mark.filterwarnings("ignore:Cases with writes")
def test_a_cluster_gives_the_local_results_although_a_worker_is_killed(play, cluster):
    Path("bot.py").write_text(AGENT)
    local = play("python:bot.py:agent", CASES, runs=3)
    assert [verdict.verdict for verdict in local.values()] == ["pass"] * 6 + ["fail"] * 3
    Path(f"pid-{os.getpid()}").unlink()

    Path("die").touch()
    remote = play("python:bot.py:agent", CASES, runs=3, cluster=cluster.address)
    assert without_times(remote) == without_times(local)
    assert sorted(path.stem for path in Path("out/runs").iterdir()) == sorted(local)
    assert {path.name for path in Path().glob("pid-*")} == {f"pid-{worker.pid}" for worker in cluster.workers}
    assert [worker.poll() for worker in cluster.workers].count(-9) == 1

    Path("bot.py").write_text("import absent")
    with pytest.raises(InputError, match=r"On a worker.*No module named 'absent'"):
        play("python:bot.py:agent", CASES, cluster=cluster.address)


def test_a_second_try_that_finds_the_dead_workers_write_blames_nobody(verdict, cluster):
    already = 'call("cancel_order", {"id": "A17"}, "Error: gone") if (here / "died").exists() else clerk(messages)'
    Path("bot.py").write_text(AGENT.replace("return clerk(messages)", f"return {already}"))
    Path("die").touch()
    outcome = verdict("python:bot.py:agent", CANCEL, cluster=cluster.address)
    assert outcome.verdict == "error"
    assert "A worker died during this trial" in outcome.reasons[0]
