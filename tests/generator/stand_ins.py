"""Scripted replies for the generator's questions."""

import csv
from dataclasses import dataclass
from pathlib import Path

import goalpath
from goalpath.generator.trial import RIGHT_ANSWERS
from tests.scripted_model import ScriptedModel, filled, schema_of

TOOLSETS = Path(__file__).parent / "toolsets"
VALUES = {
    "new_address": "9 Elm St, Dover, DE",
    "room": "living room",
    "attendees": "Ann",
    "city": "Paris",
    "reading": "4591",
    "first_name": "Tom",
    "last_name": "Reed",
}


@dataclass
class Agreeable:
    """Agrees to what the words of a story point to, and gives `name` as the function or topic of any other."""

    name: str = "made_up"

    def agrees_to(self, planned, request, tools):
        return True

    def function_for(self, request, tools):
        return self.name

    def topic_of(self, request):
        return self.name

    def value_for(self, slot, story):
        return VALUES.get(slot.path[-1], "nothing")


def weak(*tools, **answers):
    """Fails the trial, names one of `tools` if it can, gives `answers` by their key, and else means nothing."""

    def reply(request):
        schema = schema_of(request)
        guess = filled(schema, pick=lambda options: next((tool for tool in tools if tool in options), options[0]))
        return guess | {key: value for key, value in answers.items() if key in schema["properties"]}

    return reply


def strong(*turns, fault="", needed=range(1, 50), keywords=(), **answers):
    """Passes the trial, then takes `turns` one by one in each conversation, and reviews as told."""

    def reply(request):
        if "tools" in request:
            return turns[min(sum(m["role"] == "assistant" for m in request["messages"]), len(turns) - 1)]
        known = RIGHT_ANSWERS | {"fault": fault, "needed": list(needed), "keywords": list(keywords)} | answers
        return weak(**known)(request)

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


def steps_of(plan):
    return "; ".join(" ".join(map(str, (step.tool, *step.arguments.values()))) for step in plan.steps)
