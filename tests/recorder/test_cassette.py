import json
import os
from urllib.parse import urlsplit

import pytest

from goalpath import InputError, record
from goalpath.formats.sse import parse_events
from goalpath.recorder.model_routing import route_models
from tests.builders import call, reply, user
from tests.recorder.loopback import ask, outline, saved_runs, send, upstream
from tests.recorder.test_captures import body_of
from tests.recorder.test_protocols import CITY, MESSAGE, converse_stream, response
from tests.recorder.test_sdks import ANSWER, QUESTION, scripted, streamed_and_not
from tests.scripted_model import ScriptedModel, calls
from tests.simulator.loopback import closed_port


@pytest.fixture
def stopped():
    with closed_port() as port:
        yield f"http://127.0.0.1:{port}"


def cassette_text(folder):
    return " ".join(path.name + path.read_text() for path in sorted(folder.iterdir()))


@pytest.mark.parametrize("number", [n for n in range(1, 34) if n != 31])  # That one is mostly MCP traffic.
def test_a_real_capture_gives_the_same_events_and_run_offline(number, data, stopped, tmp_path):
    (path,) = (data / "captures" / "provider").glob(f"{number:02}-*.json")
    exchanges = json.loads(path.read_text(encoding="utf-8"))["exchanges"]
    responses = (exchange["response"] for exchange in exchanges)

    def play(url, folder, **options):
        with record(url, tmp_path / folder, cassette=tmp_path / "cassette", **options) as recording:
            for request in (exchange["request"] for exchange in exchanges):
                target = urlsplit(request["url"])._replace(scheme="", netloc="").geturl()
                got = send(recording.url, target, body_of(request), request["headers"], request["method"])
                events = parse_events(got.body)
                yield events if got.status == 200 and not any(event.get("error") for event in events) else []

    with upstream(lambda handler: handler.whole(body_of(sent := next(responses)), sent["status"])) as server:
        live = list(play(server.url, "live"))
    assert list(play(stopped, "offline", offline=True)) == live
    assert saved_runs(tmp_path / "offline") == saved_runs(tmp_path / "live")


@pytest.mark.parametrize("recorded_as_stream", [False, True])
@streamed_and_not
def test_openais_sdk_is_routed_and_needs_no_key_or_server(stream, recorded_as_stream, monkeypatch, tmp_path):
    import openai

    def ask_model(stream):
        request = {"model": "m", "messages": user(QUESTION), "user": os.urandom(4).hex()}
        with openai.OpenAI() as client:
            if not stream:
                return client.chat.completions.create(**request).choices[0].message
            with client.chat.completions.stream(**request) as events:
                return events.get_final_completion().choices[0].message

    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-" + "aB3dE6gH" * 4)
    with ScriptedModel(calls(("get_weather", CITY))) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        with route_models(tmp_path):
            ask_model(recorded_as_stream)
    monkeypatch.delenv("OPENAI_API_KEY")
    with route_models(tmp_path, offline=True) as routes:
        assert json.loads(ask_model(stream).tool_calls[0].function.arguments) == CITY
    assert (routes.cassette.hits, os.environ["OPENAI_BASE_URL"]) == (1, model.url)
    assert key not in cassette_text(tmp_path)


@streamed_and_not
def test_a_response_is_replayed_in_the_other_form(stream, stopped, tmp_path):
    import openai

    with scripted(not stream, [response("r1", MESSAGE)]) as server, route_models(tmp_path) as routes:
        send(routes.url_for(server.url), "/responses", {"model": "m", "input": QUESTION, "stream": not stream})
    with route_models(tmp_path, offline=True) as routes, openai.OpenAI(base_url=routes.url_for(stopped)) as client:
        if stream:
            with client.responses.stream(model="m", input=QUESTION) as events:
                assert [event.delta for event in events if event.type.endswith("text.delta")] == [ANSWER]
        else:
            assert client.responses.create(model="m", input=QUESTION).output_text == ANSWER


def test_botocore_accepts_replayed_frames(stopped, tmp_path):
    from botocore.eventstream import EventStreamBuffer

    request = "/model/m/converse-stream", {"messages": [{"role": "user", "content": [{"text": QUESTION}]}]}
    body = b"".join(converse_stream({"text": ANSWER}))
    with upstream(lambda handler: handler.whole(body)) as server, route_models(tmp_path) as routes:
        send(routes.url_for(server.url), *request)
        (frames := EventStreamBuffer()).add_data(send(routes.url_for(stopped), *request).body)
    assert [frame.headers[":event-type"] for frame in frames] == ["messageStart", "contentBlockDelta", "messageStop"]


def test_a_miss_shows_the_first_difference_and_new_call_ids_are_none(model, stopped, tmp_path):
    def chat(result, call_id):
        made = call("get_weather", CITY, result)
        made[0]["tool_calls"][0]["id"] = made[1]["tool_call_id"] = call_id
        return user(QUESTION) + made

    with record(model, tmp_path / "a", cassette=tmp_path / "c") as recording:
        ask(recording.url, user("Other"), reply("No"))
        ask(recording.url, chat("-4", "one"), reply(ANSWER))
    before = cassette_text(tmp_path / "c")
    with record(stopped, tmp_path / "b", cassette=tmp_path / "c", offline=True) as recording:
        assert ask(recording.url, chat("-4", "two"), reply(ANSWER)).status == 200
        miss = ask(recording.url, chat("-5", "two"), reply(ANSWER))
    assert miss.status == 400
    assert 'at messages[2].content: recorded "-4", now "-5"' in json.loads(miss.body)["message"]
    assert (recording.result.replayed, recording.result.missed, cassette_text(tmp_path / "c")) == (1, 1, before)


def test_a_failure_is_not_stored(model, tmp_path):
    with record(model, tmp_path / "a", cassette=tmp_path / "c") as recording:
        ask(recording.url, user("Hi"), 500)
    with pytest.raises(InputError, match="no stored responses"), route_models(tmp_path / "c", offline=True):
        pass


@pytest.mark.parametrize("password", ["tr0mbone77", "marzipan"])
def test_a_password_is_in_no_file_and_is_given_back(password, stopped, tmp_path):
    """It is known as one only from the second reply, whose stream cuts it into pieces."""
    pieces = [{"name": "log_in", "arguments": '{"password": "' + password[:3]}]
    pieces += [{"arguments": password[3:5]}, {"arguments": password[5:] + '"}'}]
    deltas = [{"choices": [{"delta": {"tool_calls": [{"index": 0, "function": piece}]}}]} for piece in pieces]
    script = [(None, [{"choices": [{"delta": {"content": "What for?"}}]}]), (None, deltas)]
    chat = user(password) + reply("What for?") + user("Log me in")

    def play(url, folder, **options):
        with record(url, tmp_path / folder, cassette=tmp_path / "c", **options) as recording:
            *_, last = (send(recording.url, body={"stream": True, "messages": chat[:end]}) for end in (1, 3))
        parts = (event["choices"][0]["delta"]["tool_calls"][0]["function"] for event in parse_events(last.body))
        return json.loads("".join(part["arguments"] for part in parts))

    with scripted(True, script) as server:
        play(server.url, "a")
    assert not [part for part in (password, password[5:]) if part in cassette_text(tmp_path / "c")]
    assert len(list((tmp_path / "c").iterdir())) == 2
    assert play(stopped, "b", offline=True) == {"password": password}
    assert len(outline(saved_runs(tmp_path / "b")[0])) == 4


def test_a_token_in_a_response_that_is_no_chat_is_not_stored(tmp_path):
    token = "aB3dE6gH" * 4
    with upstream(lambda handler: handler.whole({"access_token": token})) as server, route_models(tmp_path) as routes:
        assert token.encode() in send(routes.url_for(server.url), "/login", {"name": "ann"}).body
    assert (routes.cassette.stored, token in cassette_text(tmp_path)) == (1, False)
