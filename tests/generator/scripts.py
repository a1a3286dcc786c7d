"""Scripted replies for the generator's questions."""

import csv
from pathlib import Path

import goalpath
from tests.scripted_model import ScriptedModel, filled, schema_of

TOOLSETS = Path(__file__).parent / "toolsets"


def planner(*turns, fault="", needed=range(1, 50), keywords=(), **answers):
    """Takes `turns` one by one in each conversation, reviews as told, and gives `answers` by their key."""

    def reply(request):
        if "tools" in request:
            return turns[min(sum(m["role"] == "assistant" for m in request["messages"]), len(turns) - 1)]
        schema = schema_of(request)
        known = {"fault": fault, "needed": list(needed), "keywords": list(keywords)} | answers
        return filled(schema) | {key: value for key, value in known.items() if key in schema["properties"]}

    return reply


def stories_file(folder, *stories):
    with (folder / "stories.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("story", "agent"), *((story, "helper") for story in stories)])
    return folder / "stories.csv"


def generated(folder, tools, story, *script, **options):
    """The outcome of one story, its cases, and the requests that the model got."""
    source = tools if isinstance(tools, Path) else TOOLSETS / f"{tools}.py"
    with ScriptedModel(*script) as server:
        done = goalpath.generate(
            stories_file(folder, story), source, folder / "out", model="openai/scripted", api_base=server.url, **options
        )
    (outcome,) = done.stories
    return outcome, [goalpath.load_case(path) for path in outcome.made], server.requests


def calls_of(case):
    return [(goal.tool_name, *goal.args.values()) for goal in case.goal_details if goal.type == "tool_call"]
