"""A scripted model for each of the generator's roles."""

import csv
import json
from pathlib import Path

import goalpath
from tests.scripted_model import ScriptedModel, filled, schema_of

TOOLSETS = Path(__file__).parent / "toolsets"
SHORT_OPENING = "I need some help."
QUESTION = "Could you give me the details?"
APPROVAL = {"objection": "", "at_fault": "nobody"}


def roles(*steps, outcome="done", review=None, facts=(), yes_or_no="none", twists=None, plan=None, **answers):
    """A model whose agent takes `steps` one by one, once the user has told it the story.

    A step may be a function of the request. The user says yes to any question. `review` is a function of the chat.
    `twists` maps a word of a twist's description to the changed story. `answers` serve any other question, by key.
    """

    def reply(request):
        messages = request["messages"]
        if "tools" in request:
            said = [message["content"] for message in messages if message["role"] == "user"]
            if said == [SHORT_OPENING]:
                return QUESTION
            taken = sum(m["role"] == "assistant" and m.get("content") != QUESTION for m in messages)
            step = steps[min(taken, len(steps) - 1)]
            return step(request) if callable(step) else step
        schema = schema_of(request)
        fields = schema["properties"]
        if "done" in fields:
            return _play_user(messages)
        data = json.loads(messages[1]["content"])
        if "brief" in fields:
            story = data["story"]
            if "twist" in data:
                story = next((text for word, text in (twists or {}).items() if word in data["twist"]), "")
            planned = {"brief": story, "expected": "", "complete_opening": story, "short_opening": SHORT_OPENING}
            planned |= {"consent": "Yes, go ahead.", "depends_on_today": False} | (plan or {})
            return planned | ({"is_possible": bool(story)} if "twist" in data else {})
        if "at_fault" in fields:
            if data["chat"][1:] == [{"agent": "Done! Your request has been processed."}]:
                return {"objection": "Nothing was done.", "at_fault": "agent", "outcome": "done"}
            return APPROVAL | {"outcome": outcome} | ((review and review(data["chat"])) or {})
        if "free_arguments" in fields:
            last = max(entry.get("message", 0) for entry in data["run"])
            stated = [{"value": fact, "alternatives": []} for fact in facts]
            return {"answers": [{"message": last, "facts": stated, "yes_or_no": yes_or_no}], "free_arguments": []}
        return filled(schema) | {key: value for key, value in answers.items() if key in fields}

    return reply


def _play_user(messages):
    heard = messages[-1]["content"]
    if heard == QUESTION:
        return {"message": messages[0]["content"].partition("Your story: ")[2].split("\n\n")[0], "done": False}
    return {"message": "Yes.", "done": False} if heard.endswith("?") else {"message": "", "done": True}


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
