"""Does the time to make a case grow no faster than the run?

python -m benchmarks.importing [WORD...]

Prints ratios of CPU time, for the shapes whose names contain every WORD. "10x" compares an input with one of a tenth of
its size, without the time to start Python, which would flatter the ratio. "tiny" compares whole commands.
"""

import gc
import json
import multiprocessing
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import goalpath
from tests.builders import call, reply, user
from tests.recorder.loopback import as_told, play, upstream

FORK = multiprocessing.get_context("fork")
MAX_GROWTH = 12
MAX_OVER_TINY = 3
LOG_BYTES = 510_000
WORDS = "request served cache miss retry worker queue flushed connection closed session started".split()


def log_entry(number, rng):
    stamp = f"2026-03-{1 + number // 86400:02}T{number // 3600 % 24:02}:{number // 60 % 60:02}:{number % 60:02}Z"
    return {
        "time": stamp,
        "level": rng.choice(["INFO", "INFO", "WARN", "ERROR"]),
        "request": f"req-{rng.getrandbits(40):x}",
        "message": " ".join(rng.sample(WORDS, 3)),
        "millis": rng.randrange(20_000),
    }


def log_run(size, shape, quoted=3, arguments=None):
    """A log of `size` bytes as one result, and a reply that quotes some of its lines, or all with `quoted=None`."""
    rng, lines, length = random.Random(size), [], 0
    while length < size:
        entry = log_entry(len(lines), rng)
        if shape == "JSON":
            lines.append(json.dumps(entry))
        elif shape == "numbers":
            lines.append(" ".join(f"{rng.uniform(0, 5000):.{rng.randrange(3)}f}" for _ in range(10)))
        else:
            lines.append(" ".join(map(str, entry.values())))
        length += len(lines[-1]) + 1
    log = f"[{','.join(lines)}]" if shape == "JSON" else (" " if shape == "one line" else "\n").join(lines)
    answer = "I found 3 errors in the last 12 hours:\n" + "\n".join(lines[-quoted:] if quoted else lines)
    return [user("What went wrong?"), call("get_log", arguments or {"service": "billing"}, log), reply(answer)]


def coding_run(calls, files):
    """An agent that reads, edits and tests the same files again and again."""
    rng, steps = random.Random(calls), [user("Fix the failing tests.")]
    code = [[f"value_{n}_{line} = compute(items, {rng.randrange(999)})" for line in range(40)] for n in range(files)]
    for edit in range(calls // 4):
        number, line = rng.randrange(files), rng.randrange(40)
        path, old, new = f"src/module_{number}.py", code[number][line], f"fixed_{edit} = compute(items, {edit})"
        steps += [
            call("grep", {"query": old.split()[0]}, f"{path}:{line + 1}: {old}"),
            call("read_file", {"path": path}, "\n".join(f"{n}\t{text}" for n, text in enumerate(code[number], 1))),
            call("edit_file", {"path": path, "old_string": old, "new_string": new}, f"Updated {path}"),
            call("bash", {"command": f"pytest tests/test_{number}.py"}, f"{edit} passed in {rng.random():.2f}s"),
        ]
        code[number][line] = new
        if edit % 10 == 9:
            steps += [reply(f"I changed {path}. Shall I go on?"), user("Yes, go on.")]
    return [*steps, reply("All tests pass.")]


def writes_run(writes, shape):
    steps = [user("Bring the orders of customer C-1001 up to date.")]
    if shape == "listed ids":
        steps.append(call("list_orders", {}, [{"order_id": f"W{n}", "status": "open"} for n in range(writes)]))
    for n in range(writes):
        if shape == "create, then update":
            made = {"order_id": f"W{n // 2}"}
            step = ("update_order", made | {"total": n}, "ok") if n % 2 else ("create_order", {"total": n}, made)
        else:
            arguments = {"customer_id": "C-1001", "order_id": "W1" if shape == "one record" else f"W{n}", "total": n}
            step = "update_order", arguments, arguments
        steps.append(call(*step))
    return [*steps, reply("Done.")]


def tiny_run(number=0):
    return [user(f"Pay Bob {number}"), call("pay", {"to": "Bob", "amount": number}), reply("Paid.")]


LOGS = {
    "log, lines": partial(log_run, shape="lines"),
    "log, numbers": partial(log_run, shape="numbers"),
    "log, one line": partial(log_run, shape="one line", quoted=1),
    "log, JSON": partial(log_run, shape="JSON"),
    "log, from a search": partial(log_run, shape="lines", arguments={"query": "billing errors"}),
    "log, quoted whole": partial(log_run, shape="lines", quoted=None),
}
SESSIONS = {f"coding, {files} files": (partial(coding_run, files=files), 2000) for files in (3, 50)} | {
    f"writes, {shape}": (partial(writes_run, shape=shape), 20_000)
    for shape in ("one record", "many records", "listed ids", "create, then update")
}


def write_runs(folder, runs):
    lines = (json.dumps({"id": "run", "messages": [message for step in run for message in step]}) for run in runs)
    (path := Path(folder, "runs.jsonl")).write_text("\n".join(lines), encoding="utf-8")
    return path


def time_import(runs):
    with tempfile.TemporaryDirectory() as folder:
        path = write_runs(folder, runs)
        gc.collect()
        start = time.process_time()
        imported = goalpath.import_runs(path, Path(folder, "out"))
        seconds = time.process_time() - start
    assert len(imported.cases) == len(runs), imported.problems
    return seconds


def time_command(run):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "goalpath", "import", write_runs(folder, [run]), "-o", Path(folder, "out")]
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, check=True, capture_output=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start


def time_stop(run):
    """The time from the end of a recorded chat until the recorder has saved its case."""
    with tempfile.TemporaryDirectory() as folder, upstream(as_told) as server:
        with goalpath.record(server.url, folder) as recording:
            play(recording.url, *run)
            start = time.process_time()
        assert recording.result.cases
        return time.process_time() - start


def report(name, kind, large, small, limit):
    verdict = "ok" if large <= limit * small else f"over {limit}"
    print(f"{name:32} {kind:5} {large:6.2f} s / {small:5.2f} s = {large / small:5.1f}  {verdict}", flush=True)


def report_growth(name, measure, size):
    """Each measurement runs in a fork of its own, so that none profits from what another has cached."""

    def measure_in_fork(size):
        results = FORK.SimpleQueue()
        child = FORK.Process(target=lambda: results.put(measure(size)))
        child.start()
        child.join()
        assert child.exitcode == 0
        return results.get()

    small = statistics.median(measure_in_fork(size // 10) for _ in range(3))
    report(name, "10x", measure_in_fork(size), small, MAX_GROWTH)


def main(words):
    def chosen(name):
        return all(word in name for word in words)

    time_import([tiny_run()])
    tiny = statistics.median(time_command(tiny_run()) for _ in range(3)) if any(map(chosen, LOGS)) else 0
    for name in filter(chosen, LOGS):
        report_growth(name, lambda size, make=LOGS[name]: time_import([make(size)]), LOG_BYTES)
        report(name, "tiny", time_command(LOGS[name](LOG_BYTES)), tiny, MAX_OVER_TINY)
    if chosen(name := "stopping the recorder"):
        report_growth(name, lambda size: time_stop(log_run(size, "lines")), LOG_BYTES)
    for name in filter(chosen, SESSIONS):
        make, calls = SESSIONS[name]
        report_growth(name, lambda size, make=make: time_import([make(size)]), calls)
    if chosen(name := "runs with one id"):
        report_growth(name, lambda count: time_import([tiny_run(number) for number in range(count)]), 1500)


if __name__ == "__main__":
    main(sys.argv[1:])
