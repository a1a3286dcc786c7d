"""What each model call added to a conversation. A prompt repeats what came before it, in full or in part."""

from collections import Counter
from dataclasses import dataclass, field

from goalpath.formats.traces.spans import Span
from goalpath.formats.traces.steps import Step, Trace
from goalpath.schemas.run import Message


@dataclass(slots=True, eq=False)
class Entry:
    """A message of the run, with when and where it stood."""

    time: int
    message: Message
    host: Span | None
    is_history: bool = False
    """It is known only from a later prompt."""


def entry(time: int, message: Message, host: Span | None, agent: str | None, *, is_history: bool = False) -> Entry:
    own = message.copy()
    if agent and (host or own["role"] in ("assistant", "tool")):
        own["agent"] = agent
    if host and own["content"] and own["role"] != "tool":
        own["internal"] = True
    return Entry(time, own, host, is_history)


@dataclass(slots=True)
class _Thread:
    last: Step | None = None
    heard: Counter[str | None] = field(default_factory=Counter)
    """How often each text has stood as the user's."""


def dialogue(traces: list[Trace]) -> list[Entry]:
    """The messages that model calls show. Results among them are those that a prompt brought back."""
    threads: dict[Span | None, _Thread] = {}
    entries: list[Entry] = []
    for trace in traces:
        own: list[Entry] = []
        for step in trace.steps:
            thread = threads.setdefault(step.host, _Thread())
            own += _missed_output(thread.last, step)
            start, end = step.span.start, step.span.end
            own += [entry(start, news, step.host, step.agent, is_history=True) for news in _news(step, thread, trace)]
            for message in step.output:
                # Tools may run inside the model's span, so calls go at its start and the closing text at its end.
                is_closing = message is step.output[-1] and message["role"] == "assistant"
                time = end if is_closing and "tool_calls" not in message else start
                own.append(entry(time, message, step.host, step.agent))
            thread.last = step
        entries += _framed(own, trace)
    return entries


def _missed_output(last: Step | None, step: Step) -> list[Entry]:
    """What a model said in a step that recorded no output, as the next prompt repeats it."""
    if last is None or last.output or not last.prompt:
        return []
    before, now = ([message for message in one.prompt if message["role"] == "assistant"] for one in (last, step))
    return [entry(last.span.start, message, last.host, last.agent, is_history=True) for message in now[len(before) :]]


def _news(step: Step, thread: _Thread, trace: Trace) -> list[Message]:
    prompt = [message for message in step.prompt if message["role"] != "user" or message["content"]]
    counts = Counter(message["content"] for message in prompt if message["role"] == "user")
    unheard, thread.heard = counts - thread.heard, counts | thread.heard
    if (last := thread.last) is None:
        return [message for message in prompt if not (step.host and message["role"] == "system")]

    spoken = [place for place, message in enumerate(prompt) if message["role"] == "assistant"]
    tail = prompt[spoken[-1] + 1 :] if spoken else prompt
    news = [message for message in tail if message["role"] == "tool"]
    said = [message for message in tail if message["role"] == "user"]
    is_waiting = _is_waiting(last, step, trace)
    # A user may say the same words twice, and a prompt that is cut to its last messages then looks no longer.
    fresh = [message for message in said if unheard[message["content"]]]
    if not fresh and is_waiting and not news and (spoken or last.span.trace != step.span.trace):
        fresh = said[-1:]
    return news + [message if is_waiting else message | {"internal": True} for message in fresh]


def _is_waiting(last: Step, step: Step, trace: Trace) -> bool:
    """Whether it was the user's turn. If not, text in the user's role came from the framework or another agent."""
    if last.span.trace != step.span.trace:
        return True
    if any("tool_calls" in message for message in last.output[-1:]):
        return False
    if any(last.span.start <= ran.span.start < step.span.start and ran.host is step.host for ran in trace.executions):
        return False
    echoed = any(message["content"] == said["content"] for message in step.prompt for said in last.output[-1:])
    return echoed or (last.agent, last.instructions) == (step.agent, step.instructions)


def _framed(entries: list[Entry], trace: Trace) -> list[Entry]:
    """A trace's entries with the question and the answer that its outermost agent recorded."""
    seen = [found for found in entries if not found.host and not found.message.get("internal")]
    if trace.question:
        asked = [found.message for found in seen if found.message["role"] == "user"]
        if wrapped := [message for message in asked if trace.question in (message["content"] or "")]:
            wrapped[-1]["content"] = trace.question
        elif not asked:
            entries.insert(0, Entry(trace.spans[0].start, {"role": "user", "content": trace.question}, None))
    if trace.answer:
        replies = [found.message for found in seen if found.message["role"] == "assistant" and not found.is_history]
        texts = [(message["content"] or "").strip() for message in replies]
        if trace.answer.strip() not in texts:
            end = max(span.end for span in trace.spans)
            entries.append(Entry(end, {"role": "assistant", "content": trace.answer}, None))
        else:
            for message in reversed(replies):
                if (message["content"] or "").strip() == trace.answer.strip():
                    break
                message["internal"] = True
    return entries
