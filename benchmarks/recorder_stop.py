"""How the time to stop a recording grows with its size: `python -m benchmarks.recorder_stop`.

Stopping saves the runs and makes their cases. The upstream is scripted, and the times are CPU seconds.
"""

import json
import tempfile
import time
from collections.abc import Callable
from functools import partial

from goalpath import record
from tests.recorder.loopback import as_told, ask, upstream

OPENING = [{"role": "user", "content": "Find out why the build fails."}]
ANSWER = [{"role": "assistant", "content": "The disk was full."}]


def make_step(number: int, result: str) -> list[dict]:
    function = {"name": "read_file", "arguments": json.dumps({"path": f"src/module_{number}.py"})}
    call = {"id": f"call_{number:020}", "type": "function", "function": function}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": result},
    ]


def play_log(url: str, size: int) -> None:
    """One call, whose result is a log of `size` bytes."""
    lines = (f"2025-01-05 09:{n % 60:02}:00 INFO worker-{n % 7} finished job J-{n:06}\n" for n in range(size // 50 + 1))
    step = make_step(0, "".join(lines)[:size])
    ask(url, OPENING, step)
    ask(url, OPENING + step, ANSWER)


def play_session(url: str, calls: int) -> None:
    """Many calls under a session header. Requests repeat only the last call, to keep the traffic itself linear."""
    send, previous = partial(ask, url, headers={"X-Goalpath-Session": "one"}, tools=["read_file"]), []
    for number in range(calls):
        send(OPENING + previous, previous := make_step(number, f"import module_{number + 1}"))
    send(OPENING + previous, ANSWER)


def time_stop(play: Callable[[str, int], None], size: int) -> float:
    with upstream(as_told) as model, tempfile.TemporaryDirectory() as folder:
        with record(model.url, folder) as recording:
            play(recording.url, size)
            start = time.process_time()
        seconds = time.process_time() - start
        assert len(recording.result.cases) == 1
    return seconds


if __name__ == "__main__":
    time_stop(play_log, 100)  # The first recording pays for the imports.
    for unit, play, size in (("bytes in one result", play_log, 51_000), ("calls", play_session, 200)):
        small, large = (min(time_stop(play, n) for _ in range(2)) for n in (size, 10 * size))
        print(f"{size:,} and {10 * size:,} {unit}: {small:.2f} s and {large:.2f} s", end="")
        print(f", {large / small:.1f} times as long (target: at most 12)")
