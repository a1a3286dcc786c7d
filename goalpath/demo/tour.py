"""The demo's steps, each of which prints what it does."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from importlib.resources import files
from pathlib import Path

from goalpath.api.recording import record
from goalpath.demo import stand_in
from goalpath.demo.audit_round import audit_a_round
from goalpath.demo.example.agent import Message, agent, next_message
from goalpath.evaluator.dataset_scorer import DatasetScorer
from goalpath.files.cases import load_case, load_dataset
from goalpath.files.disk import write_text
from goalpath.files.runs import save_run
from goalpath.report.console import say
from goalpath.report.diagram import print_graph
from goalpath.report.report_files import write_reports
from goalpath.report.score_report import print_verdict
from goalpath.schemas.case import Case
from goalpath.schemas.run import Run

TURNS = ("Book tomorrow off for me and tell my manager.", "user17")


def run_demo(folder: Path) -> None:
    for name in ("tools.py", "agent.py", "stories.csv"):
        write_text(folder / name, files("goalpath.demo.example").joinpath(name).read_text(encoding="utf-8"))
    say("The agent in this demo is a rule-based stand-in. No model, key or network is used.")
    case = _record_a_chat(folder)
    heading("2. The case that it gives")
    print_graph(case)
    say("get_days_left fed nothing, so it is no goal. The day and the request's id will follow each run.")
    _score_two_runs(folder, case)
    heading("4. Audit a copy of the case, into which a typing mistake has been put")
    audit_a_round(folder, case)
    _what_next(folder)


def heading(text: str) -> None:
    say()
    say((text, "bold underline"))


def _record_a_chat(folder: Path) -> Case:
    heading("1. Record a chat through the proxy")
    with stand_in.serving() as upstream, record(upstream, folder, agent="hr_agent") as recording:
        messages = _chat(partial(stand_in.ask, recording.url))
    for message in messages:
        for call in message.get("tool_calls", ()):
            say((f"{'call':<7}{call['function']['name']} {call['function']['arguments']}", "cyan"))
        if message["role"] == "tool":
            say((f"{'':<7}→ {message['content']}", "dim"))
        elif message["content"]:
            say((f"{'user' if message['role'] == 'user' else 'agent':<7}", "bold"), message["content"])
    [path] = recording.result.cases
    say(f"Saved as {path}")
    return load_case(path)


def _chat(model: Callable[[list[Message]], Message]) -> list[Message]:
    messages: list[Message] = []
    for turn in TURNS:
        messages.append({"role": "user", "content": turn})
        messages += agent(messages, model)
    return messages


def _score_two_runs(folder: Path, case: Case) -> None:
    heading("3. Score two runs, dated a week later. In the second, the agent's clock is a day behind")
    day = date.today() + timedelta(7)
    for name, believed in (("right", day), ("wrong", day - timedelta(1))):
        messages = _chat(partial(next_message, today=believed))
        run = Run.model_validate({"id": name, "case": case.name, "started_at": day, "messages": messages})
        save_run(run, folder / "trials" / f"{name}.json")
    scorer = DatasetScorer(load_dataset(folder / "cases"), [])
    scored = list(scorer.score_files(folder / "trials"))
    for one in scored:
        print_verdict(one.verdict)
    write_reports(folder / "report", scored, scorer.results)
    say(f"Report: {folder / 'report' / 'report.html'}")


def _what_next(folder: Path) -> None:
    heading("Now with your own agent")
    steps = {
        "Record: give your agent the base URL that this prints, chat, and press Ctrl+C": (
            "record --upstream https://api.openai.com/v1 -o my-data"
        ),
        "Or generate cases from stories and tools": (
            f"generate -s {folder / 'stories.csv'} -t {folder / 'tools.py'} -o my-data --model openai/gpt-4o-mini"
        ),
        "Score runs that you have logged": f"score {folder / 'cases'} {folder / 'trials'}",
        "Play the cases against a live agent": (
            f"evaluate -p {folder / 'cases'} --agent python:{folder / 'agent.py'}:agent -o my-results"
        ),
    }
    for purpose, command in steps.items():
        say((f"# {purpose}", "dim"))
        say(f"goalpath {command}")
