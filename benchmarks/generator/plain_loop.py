"""The baseline: the model is given the story and the tools, and whatever it does is taken as the case."""

from goalpath.llm.client import Client
from goalpath.text.values import parse
from goalpath.tools.failures import failed
from goalpath.tools.toolbox import Toolbox

MAX_TURNS = 6
SYSTEM = "Serve the user by calling the tools. Look up ids, never invent them. If the tools cannot do it, say so."


def plain_loop(story: str, toolbox: Toolbox, model: Client) -> list[dict]:
    """The calls that did not fail, each once. The loop ends at an answer, or when the model only repeats itself."""
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": story}]
    tried, made = [], []
    for _ in range(MAX_TURNS):
        reply = model.chat(messages, toolbox.tools, max_tokens=100)
        messages.append(reply)
        before = len(tried)
        for sent in reply.get("tool_calls", ()):
            call = {"tool": sent["function"]["name"], "args": parse(sent["function"]["arguments"])}
            if not isinstance(call["args"], dict):
                return made
            result = toolbox.call(call["tool"], call["args"])
            messages.append({"role": "tool", "tool_call_id": sent["id"], "content": result.text})
            if call not in tried:
                tried.append(call)
                if not failed(result.text, is_error=result.is_error):
                    made.append(call)
        if len(tried) == before:
            break
    return made
