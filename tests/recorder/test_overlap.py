"""Conversations whose requests are in flight at the same time. The test decides when the model answers each."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import pytest

from goalpath import record, score
from goalpath.recorder.background_proxy import background_proxy
from tests.builders import call, reply, user
from tests.recorder.loopback import PATIENCE, as_told, connect, outline, play, saved_runs, upstream


class SlowModel:
    """A scripted upstream that keeps each request waiting until it is released."""

    def __init__(self):
        self.arrived = SimpleQueue()

    def __call__(self, handler):
        self.arrived.put(release := threading.Event())
        release.wait(PATIENCE)
        as_told(handler)

    def chat(self, url, messages, headers=None, fails=lambda: False, tools=()):
        """Play a conversation, pausing after each request has arrived and after each response."""
        listed = [{"type": "function", "function": {"name": name}} for name in tools]
        for index, message in enumerate(messages):
            status = 0 if message["role"] == "assistant" else 200
            while status != 200:
                body = {"messages": messages[:index], "answer": 503 if fails() else message, "tools": listed}
                with connect(url) as connection:
                    connection.request("POST", "/chat/completions", json.dumps(body), headers or {})
                    release = self.arrived.get(timeout=PATIENCE)
                    yield True
                    release.set()
                    response = connection.getresponse()
                    response.read()
                    status = response.status
                yield True


@pytest.fixture
def slow():
    model = SlowModel()
    with upstream(model) as server:
        model.url = server.url
        yield model


def step(tool, args, result, call_id, text=None):
    message, answer = call(tool, args, result)
    calls = [message["tool_calls"][0] | {"id": call_id}]
    return [message | {"tool_calls": calls, "content": text}, answer | {"tool_call_id": call_id}]


def describe(messages):
    return [(m["role"], m["content"] or "", text) for m, text in zip(messages, outline(messages), strict=True)]


def overtake(first, second):
    """The first chat sends its second request before the second chat has its first reply."""
    for chat in (first, second, first, first, second):
        next(chat)
    list(first)
    list(second)


def test_an_answer_never_comes_before_its_question(slow, tmp_path):
    chats = [user("Hi") + reply("Who are you?") + user(name) + reply(f"Hello {name}") for name in ("Ann", "Bob")]
    with record(slow.url, tmp_path) as recording:
        overtake(*(slow.chat(recording.url, chat) for chat in chats))
    assert sorted(map(outline, saved_runs(tmp_path))) == list(map(outline, chats))


def test_with_empty_ids_a_result_never_comes_before_its_call(slow, tmp_path):
    chats = [
        user("Pay my bill") + step("get_bill", {}, bill, "") + step("pay", {"bill": bill}, "ok", "") + reply("Paid")
        for bill in ("B-1001", "B-2002")
    ]
    with record(slow.url, tmp_path) as recording:
        overtake(*(slow.chat(recording.url, chat) for chat in chats))
    assert sorted(map(outline, saved_runs(tmp_path))) == list(map(outline, chats))
    assert [run.verdict for run in score(tmp_path / "cases", tmp_path / "runs").runs] == ["pass", "pass"]


def test_a_sub_agent_stays_inside_its_call_when_an_identical_chat_overlaps(slow):
    outer = user("Go") + step("ask", {"task": "Check invoice 3"}, "Fine", "")
    with background_proxy(slow.url) as proxy:
        first, second = (slow.chat(proxy.url, outer + reply(name), tools=["ask"]) for name in ("First", "Second"))
        for chat in (first, second, first):
            next(chat)
        list(slow.chat(proxy.url, user("Check invoice 3") + reply("Fine")))
        for chat in (first, second):
            next(chat)
        list(first)
        list(second)
        assert {run[-1]["content"]: len(run) for run in proxy.conversations()} == {"First": 6, "Second": 4}


def test_200_chats_that_open_alike_at_once(model):
    chats = [user("Hi") + reply("Who are you?") + user(f"User {n:03}") + reply("Hello") for n in range(200)]
    with background_proxy(model) as proxy, ThreadPoolExecutor(len(chats)) as pool:
        list(pool.map(lambda chat: play(proxy.url, chat), chats))
        assert sorted(map(outline, proxy.conversations())) == list(map(outline, chats))


def random_chat(rng):
    messages = []
    for turn in range(rng.randint(1, 3)):
        messages += user(rng.choice("AB") if turn else "Hi")
        for _ in range(rng.randrange(3)):
            call_id = rng.choice(["", "", "call_0", f"call_{rng.getrandbits(80):020x}"])
            messages += step("find", {}, rng.choice("12"), call_id, rng.choice([None, None, "One moment"]))
        messages += reply(rng.choice(["Done", "Done", "And then?"]))
    return messages


@pytest.mark.parametrize("seed", range(12))
def test_every_interleaving_gives_each_chat_its_own_history(slow, seed):
    rng = random.Random(seed)
    chats = [random_chat(rng) for _ in range(5)]
    chats += rng.choices(chats, k=2)
    share_with_session = (0, 0, 0.5, 1)[seed % 4]
    with background_proxy(slow.url) as proxy:
        running = []
        for number, chat in enumerate(chats):
            headers = {"X-Goalpath-Session": str(number)} if rng.random() < share_with_session else {}
            running.append(slow.chat(proxy.url, chat, headers, fails=lambda: rng.random() < 0.15))
        while running:
            if not next(chosen := rng.choice(running), False):
                running.remove(chosen)
        assert sorted(map(describe, proxy.conversations())) == sorted(map(describe, chats))
