"""How many stories `generate` gets exactly right, beside a plain tool-calling loop on the same model.

The expected calls of the stories are model-labelled. `*` stands for any value, and `answer` lists the values that a
case may demand in the reply. Replies are cached in the output folder, so an interrupted run can be resumed.
"""

import json
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path

import click

import goalpath
from benchmarks.generator.plain_loop import plain_loop
from goalpath.evaluator.bindings import value_at
from goalpath.generator.job import StoryOutcome
from goalpath.llm.client import connect
from goalpath.schemas.files import write_json
from goalpath.schemas.goal import TextGoal
from goalpath.text.keywords import mentions
from goalpath.text.values import same, spelled
from goalpath.tools.toolbox import Toolbox, open_toolbox
from goalpath.trajectory import Call

HERE = Path(__file__).parent


def is_call(made: dict, expected: dict, defaults: dict) -> bool:
    given, wanted = defaults | made["args"], defaults | expected["args"]
    agree = given.keys() == wanted.keys() and all(value == "*" or same(value, given[k]) for k, value in wanted.items())
    return made["tool"] == expected["tool"] and agree


def outcome(row: dict, calls: list[dict], keywords: list[str], defaults: dict[str, dict]) -> str:
    if not calls:
        return "refused" if "impossible" in row else "missed"
    expected = row.get("calls", [])
    found = all(any(is_call(made, call, defaults[call["tool"]]) for made in calls) for call in expected)
    allowed = all(any(mentions(spelled(value), spelled(word)) for value in row.get("answer", ())) for word in keywords)
    return "right" if found and len(calls) == len(expected) and allowed else "wrong"


def bound_values(goals: list, answer: TextGoal, toolbox: Toolbox) -> list:
    """The keywords that a case takes from the results of its writes."""
    sources = [binding.from_result for binding in answer.goalpath.bound_keywords if binding.from_result]
    if not sources:
        return []
    toolbox.reset()
    results = {goal.name: toolbox.call(goal.tool_name, goal.args).text for goal in goals}
    return [value_at(source, Call(source.goal, 0, 0, {}, results[source.goal])) for source in sources]


def generated(row: dict, story: StoryOutcome, toolbox: Toolbox, defaults: dict[str, dict]) -> str:
    """A story is right only if each of its variants is."""
    outcomes = set()
    for path in story.made:
        *goals, answer = goalpath.load_case(path).goal_details
        calls = [{"tool": goal.tool_name, "args": goal.args} for goal in goals]
        keywords = [*answer.keywords, *bound_values(goals, answer, toolbox)]
        lacks_answer = row.get("answer") and not keywords
        outcomes.add("wrong" if lacks_answer else outcome(row, calls, keywords, defaults))
    return "wrong" if "wrong" in outcomes else "right" if outcomes else outcome(row, [], [], defaults)


@click.command()
@click.option("--model", required=True)
@click.option("--api-base")
@click.option("-o", "--output-dir", type=Path, required=True)
@click.option("--tuned", is_flag=True, help="Take the stories that generate was developed on, not the unseen ones.")
def main(model: str, api_base: str | None, output_dir: Path, tuned: bool) -> None:
    stories = HERE / ("tuned.jsonl" if tuned else "unseen.jsonl")
    rows = [json.loads(line) for line in stories.read_text(encoding="utf-8").splitlines()]
    client = connect(model, api_base=api_base, cache_dir=output_dir / "cache")
    counts: dict[tuple[str, str], Counter] = defaultdict(Counter)
    for name in dict.fromkeys(row["tools"] for row in rows):
        tools, own = HERE / "toolsets" / f"{name}.py", [row for row in rows if row["tools"] == name]
        write_json(output_dir / f"{name}.json", [{"story": row["story"], "agent": name} for row in own])
        done = goalpath.generate(
            output_dir / f"{name}.json", tools, output_dir, model=model, api_base=api_base, jobs=1, overwrite=True
        )
        with open_toolbox(tools) as toolbox:
            defaults = {tool.name: tool.defaults for tool in toolbox.tools}
            for row, story in zip(own, done.stories, strict=True):
                results = {"generate": generated(row, story, toolbox, defaults)}
                toolbox.reset()
                results["plain loop"] = outcome(row, plain_loop(row["story"], toolbox, client), [], defaults)
                click.echo(f"{results['generate']:8}{results['plain loop']:8}{row['story']}", err=True)
                for (method, result), style in product(results.items(), {"all", row.get("style", "all")}):
                    counts[method, style].update([result, "possible" if "calls" in row else "impossible"])
    for (method, style), count in sorted(counts.items()):
        click.echo(
            f"{method:11}{style:15}{count['right']} of {count['possible']} possible stories right "
            f"({count['right'] / count['possible']:.0%}), "
            f"{count['refused']} of {count['impossible']} impossible ones refused, "
            f"{count['wrong']} wrong"
        )


if __name__ == "__main__":
    main()
