"""The review app on 5,000 cases with a run each: CPU time of each request, as a ratio to loading the cases once."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import process_time
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from goalpath import Run, serve_review
from goalpath.files.cases import load_dataset

CASES = 5000


def write_dataset(folder: Path) -> list[Run]:
    runs = []
    for number in range(CASES):
        arguments = {"order": f"W{number}", "amount": number % 90}
        goal = {"type": "tool_call", "name": "refund", "tool_name": "refund_order", "args": arguments}
        case = {"goals": {"refund": []}, "goal_details": [goal], "story": f"You want a refund for order W{number}."}
        (folder / f"case-{number}.json").write_text(json.dumps(case))
        function = {"name": "refund_order", "arguments": json.dumps(arguments | {"amount": number % 45})}
        messages: Any = [
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [{"id": "1", "type": "function", "function": function}],
            },
            {"role": "tool", "content": "ok", "tool_call_id": "1"},
        ]
        runs.append(Run(id=f"run-{number}", case=f"case-{number}", messages=messages))
    return runs


def measure(action: Callable[[], object]) -> float:
    start = process_time()
    action()
    return process_time() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as place:
        (folder := Path(place, "cases")).mkdir()
        runs = write_dataset(folder)
        baseline, start = measure(lambda: load_dataset(folder)), process_time()

        def report(name: str, seconds: float) -> None:
            print(f"{name:<16}{seconds:6.2f} s  {seconds / baseline:5.2f} times loading")

        with serve_review(folder, runs) as address:

            def post(action: str, **body: Any) -> Any:
                with build_opener(ProxyHandler({})).open(
                    Request(f"{address}api/{action}", json.dumps(body).encode())
                ) as reply:
                    return json.load(reply)

            post("cases")
            report("start", process_time() - start)
            report("search", measure(lambda: post("cases", search="w4321")))
            report("failed runs", measure(lambda: post("runs")))
            for name in ("case-1", "case-2"):
                edit = {"kind": "argument", "goal": "refund", "place": "amount", "required": False}
                query = {"name": name, "digest": post("case", name=name)["digest"], "edits": [edit]}
                report("try an edit", measure(lambda query=query: post("case", **query)))
                report("save", measure(lambda query=query: post("save", by="Benchmark", reason="Timing", **query)))


if __name__ == "__main__":
    main()
