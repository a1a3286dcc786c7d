import asyncio
import sys
import threading
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage, ToolMessage

from goalpath import InputError
from tests.builders import call, reply
from tests.simulator.shop import CANCEL, STATUS, clerk


async def async_clerk(messages):
    await asyncio.sleep(0)
    return clerk(messages)


def yielding_clerk(messages):
    yield from clerk(messages)


async def async_yielding_clerk(messages):
    for message in clerk(messages):
        yield message


def appending_clerk(messages):
    messages += clerk(messages)
    return [{"role": "system", "content": "Be kind."}, *messages]


@pytest.mark.parametrize("agent", [clerk, async_clerk, yielding_clerk, async_yielding_clerk, appending_clerk])
def test_each_style_of_function_gives_the_same_run(verdict, saved, agent):
    assert verdict(agent, CANCEL).verdict == "pass"
    roles = [message["role"] for message in saved()["messages"]]
    assert roles == ["user", "assistant", "user", "assistant", "tool", "assistant"]


def test_a_function_may_return_langchain_messages(verdict):
    asked = AIMessage("", tool_calls=[{"id": "1", "name": "get_order", "args": {"id": "A17"}}])
    answer = [asked, ToolMessage("shipped", tool_call_id="1"), AIMessage("Shipped.")]
    assert verdict(lambda messages: {"messages": answer}, STATUS).verdict == "pass"


def test_the_function_gets_its_own_messages_back_and_the_context_if_it_asks(verdict):
    seen = []

    def agent(messages, context):
        seen.append((messages, context))
        return "Which order?" if len(messages) == 1 else clerk(messages)

    assert verdict(agent, CANCEL | {"runtime_context": {"customer": 7}}).verdict == "pass"
    assert seen[1][0][1] == {"role": "assistant", "content": "Which order?"}
    assert seen[1][1] == {"customer": 7}


def test_an_async_agent_stays_on_one_loop(play):
    loops = set()

    async def agent(messages):
        loops.add(asyncio.get_running_loop())
        return clerk(messages)

    play(agent, {"status": STATUS}, runs=3)
    assert len(loops) == 1


async def exits(messages):
    sys.exit(3)


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        (lambda messages: 1 / 0, "crashed: ZeroDivisionError: division by zero ("),
        (lambda messages: sys.exit(3), "crashed: SystemExit: 3"),
        (exits, "crashed: SystemExit: 3"),
        (lambda messages: next(iter(())), "crashed: StopIteration"),
        (lambda messages: None, "None is not a message"),
        (lambda messages: [{"content": "Hi"}], "cannot be read: messages[0]"),
        (lambda messages: iter(["It has ", "shipped"]), "'It has ' is not a message"),
    ],
)
def test_a_broken_agent_gives_error(verdict, agent, reason):
    outcome = verdict(agent, STATUS)
    assert outcome.verdict == "error"
    assert reason in outcome.reasons[0]


def test_calls_made_before_a_crash_stay_in_the_run(verdict, saved):
    def agent(messages):
        yield from call("get_order", {"id": "A17"})
        raise OSError("disk full")

    assert verdict(agent, STATUS).verdict == "error"
    assert [message["role"] for message in saved()["messages"]] == ["user", "assistant", "tool"]


@pytest.mark.parametrize("limit", ["turn_timeout", "run_timeout"])
def test_a_hanging_agent_is_given_up(verdict, limit):
    released = threading.Event()
    outcome = verdict(lambda messages: released.wait(), STATUS, **{limit: 0.05})
    released.set()
    assert outcome.verdict == "error"
    assert f"within 0.05 s. Allow more with --{limit.replace('_', '-')}" in outcome.reasons[0]


def test_an_agent_that_says_nothing_fails(verdict):
    assert verdict(lambda messages: [], STATUS).verdict == "fail"


@pytest.mark.parametrize("source", ["bot/main.py", "bot.main"])
def test_an_edit_to_the_agents_modules_is_seen_by_the_next_evaluation(verdict, source):
    Path("bot").mkdir()
    Path("bot/__init__.py").touch()
    Path("bot/main.py").write_text("from bot.words import WORDS\ndef agent(messages): return WORDS")
    Path("bot/words.py").write_text(f"WORDS = {clerk([{'role': 'user', 'content': 'A17'}])}")
    assert verdict(f"python:{source}:agent", STATUS).verdict == "pass"
    Path("bot/words.py").write_text(f"WORDS = {reply('No.')}")
    assert verdict(f"python:{source}:agent", STATUS).verdict == "fail"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("bot.py", "invalid agent"),
        ("python:bot.py", "is not FILE:NAME"),
        ("python:absent.py:agent", "absent.py: no such file"),
        ("python:absent:agent", "No module named 'absent'"),
        ("python:bot.py:agnet", "Did you mean 'agent'"),
        ("python:bot.py:agent", "is not an agent"),
        ("python:broken.py:agent", r"KeyError: 'key' \(broken.py, line 2\)"),
        ("orchestrate:localhost", "invalid URL"),
        ("model:openai/x", "Name them with --tools"),
    ],
)
def test_an_agent_that_cannot_be_loaded_is_refused_before_anything_is_written(verdict, spec, message):
    Path("bot.py").write_text("agent = 5")
    Path("broken.py").write_text("\n{}['key']")
    with pytest.raises(InputError, match=message):
        verdict(spec, STATUS)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "returned",
    [
        None,
        {"reply": "Hi"},
        {"messages": "Hi"},
        ("Hi", []),
        [{"role": "assistant", "tool_calls": ["get_order"]}],
        [{"type": "ai", "data": "Hi"}],
    ],
)
def test_another_shape_gets_an_error_that_shows_the_expected_one(verdict, returned):
    result = verdict(lambda messages: returned, STATUS)
    assert result.verdict == "error"
    assert '{"role": "tool", "tool_call_id": "1"' in result.reasons[0]
