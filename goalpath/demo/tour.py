"""The demo's steps, each of which prints what it does."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from importlib.resources import files
from pathlib import Path

from goalpath.api.auditing import audit_challenge, audit_rule
from goalpath.api.recording import record
from goalpath.api.scoring import score
from goalpath.audit.probes import make_near_miss
from goalpath.demo import mock_server
from goalpath.demo.example.agent import Message, agent, next_message
from goalpath.distill.case_edits import set_arguments
from goalpath.files.cases import dump_case, load_case
from goalpath.files.disk import write_json, write_text
from goalpath.files.runs import save_run
from goalpath.llm.model import EXAMPLE_MODEL
from goalpath.report.audit_report import print_challenge, print_ruled
from goalpath.report.case_summary import print_demands
from goalpath.report.console import say
from goalpath.report.diagram import print_graph
from goalpath.report.score_report import print_verdict
from goalpath.schemas.case import Case
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.run import Run
from goalpath.schemas.verdict import Difference

TURNS = ("Book tomorrow off for me and tell my manager.", "user17")


def run_demo(folder: Path) -> None:
    for name in ("tools.py", "agent.py", "stories.csv"):
        write_text(folder / name, files("goalpath.demo.example").joinpath(name).read_text(encoding="utf-8"))
    say("The agent in this demo is scripted. No model, key or network is used.")
    case = _record_a_chat(folder)
    _print_heading("2. The case that it gives")
    print_graph(case)
    say()
    print_demands("In plain words, a run", case)
    _score_two_runs(folder, case)
    _audit_a_mistake(folder, case)
    _print_next_steps(folder)


def _print_heading(text: str) -> None:
    say()
    say((text, "bold underline"))


def _record_a_chat(folder: Path) -> Case:
    _print_heading("1. Record a chat through the proxy")
    with mock_server.serving() as upstream, record(upstream, folder, agent="hr_agent") as recording:
        messages = _chat(partial(mock_server.ask, recording.url))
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
    _print_heading("3. Score two runs, dated a week later. In the second, the agent's clock is a day behind")
    day = date.today() + timedelta(7)
    for name, believed in (("right", day), ("wrong", day - timedelta(1))):
        messages = _chat(partial(next_message, today=believed))
        run = Run.model_validate({"id": name, "case": case.name, "started_at": day, "messages": messages})
        save_run(run, folder / "trials" / f"{name}.json")
    score(folder / "cases", folder / "trials", output_dir=folder / "report", on_verdict=print_verdict)
    say(f"Report: {folder / 'report' / 'report.html'}")


def _audit_a_mistake(folder: Path, case: Case) -> None:
    _print_heading("4. Audit a copy of the case, into which a typing mistake has been put")
    goal = next(g for g in case.named_goals if isinstance(g, ToolGoal) and g.tool_name == "notify_manager")
    typo = Difference(path="manager_id", actual=make_near_miss((goal.args or {})["manager_id"]))
    cases = folder / "audited"
    write_json(cases / f"{case.name}.json", set_arguments(dump_case(case), goal.name, [typo]))
    challenge = audit_challenge(cases, folder / "trials").challenges[0]
    print_challenge(challenge)
    print_ruled(audit_rule(cases, challenge.id, accept=True, by="demo", reason="The look-up gives this id."))


def _print_next_steps(folder: Path) -> None:
    _print_heading("Now with your own agent")
    steps = {
        "Record: give your agent the base URL that this prints, chat, and press Ctrl+C": (
            "record --upstream https://api.openai.com/v1 -o my-data"
        ),
        "Or generate cases from stories and tools": (
            f"generate -s {folder / 'stories.csv'} -t {folder / 'tools.py'} -o my-data --model {EXAMPLE_MODEL}"
        ),
        "Score runs that you have logged": f"score {folder / 'cases'} {folder / 'trials'}",
        "Play the cases against a live agent": (
            f"evaluate -p {folder / 'cases'} --agent python:{folder / 'agent.py'}:agent -o my-results"
        ),
    }
    for purpose, command in steps.items():
        say((f"# {purpose}", "dim"))
        say(f"goalpath {command}")
