"""The model calls of a trace, and what each added to the conversation.

A prompt repeats the messages before it, in full or in part, so only what is new in it is taken.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from goalpath.formats.messages import MALFORMED
from goalpath.formats.traces.attributes import (
    ModelCall,
    ToolExecution,
    find_executions,
    read_answer,
    read_output,
    read_prompt,
    read_question,
)
from goalpath.formats.traces.delegation import hide_delegation_prompt, mark_delegated
from goalpath.formats.traces.duplicates import merge_executions, merge_model_calls
from goalpath.formats.traces.mlflow import normalize_spans
from goalpath.formats.traces.spans import CutShortError, Span
from goalpath.formats.traces.tree import SpanKind, SpanTree
from goalpath.formats.traces.usage import read_trace_usage
from goalpath.schemas.run import Message
from goalpath.schemas.usage import ModelUsage


@dataclass(frozen=True, slots=True)
class Trace:
    spans: list[Span]
    model_calls: list[ModelCall]
    executions: list[ToolExecution]
    question: str | None
    """What the outermost agent was asked, if its span says so."""
    answer: str | None
    usage: list[ModelUsage]


def read_trace(spans: list[Span]) -> Trace | None:
    """None for a trace in which no agent, model or tool appears, such as a health check's."""
    normalize_spans(spans)
    tree = SpanTree(spans)
    outer = [span for span in spans if _faces_user(span, tree)]
    executions = merge_executions(find_executions(tree))
    model_calls = merge_model_calls(_read_model_calls(tree, tree.of_kind(SpanKind.MODEL)))
    # Where models have no spans, an agent's span may record the messages. A chain's does if it has the whole history.
    model_calls = model_calls or _read_model_calls(tree, tree.of_kind(SpanKind.AGENT))
    model_calls = model_calls or [call for call in _read_model_calls(tree, outer) if _tells_all(call, executions)]
    if not (model_calls or executions or tree.of_kind(SpanKind.AGENT)):
        return None
    question = next(filter(None, map(read_question, outer)), None)
    answer = next(filter(None, map(read_answer, sorted(outer, key=lambda span: -span.end))), None)
    model_calls = _mark_side_calls(mark_delegated(model_calls), answer)
    above = next((list(tree.ancestors(call.span)) for call in model_calls if not call.container), [])
    is_nested = sum(tree.kinds[span] is SpanKind.AGENT for span in above) > 1
    model_calls, question = hide_delegation_prompt(model_calls, question, is_nested=is_nested)
    return Trace(spans, model_calls, executions, question, answer, read_trace_usage(tree))


def _tells_all(chain: ModelCall, executions: list[ToolExecution]) -> bool:
    """Whether a chain's messages can stand for the model's: its output is the whole history, or tools have spans."""
    if chain.error:
        return False
    return bool(executions) or any(message["role"] == "user" for message in read_output(chain.span, is_model=False))


def _faces_user(span: Span, tree: SpanTree) -> bool:
    """Whether this is an outermost agent, or a chain that is the whole trace."""
    if tree.kinds[span] is SpanKind.AGENT:
        return not tree.container(span) and all(tree.kinds[outer] is SpanKind.OTHER for outer in tree.ancestors(span))
    return tree.kinds[span] is SpanKind.OTHER and span is tree.spans[0] and not span.parent


def _read_model_calls(tree: SpanTree, spans: list[Span]) -> list[ModelCall]:
    model_calls = []
    has_tools = bool(tree.of_kind(SpanKind.TOOL))
    for span in spans:
        is_model = tree.kinds[span] is SpanKind.MODEL
        # Long prompts are often cut short. That loses results only where tools have no spans of their own.
        prompt, prompt_error = _try_reading(partial(read_prompt, span, is_model=is_model), span, may_be_cut=has_tools)
        output, error = _try_reading(partial(read_output, span, is_model=is_model), span, may_be_cut=False)
        error = error or prompt_error
        # A graph's final state repeats its input.
        if asked := [place for place, message in enumerate(output) if not is_model and message["role"] == "user"]:
            prompt, output = output[: asked[-1] + 1], output[asked[-1] + 1 :]
        if error or output or (prompt and span.error is None):
            model_calls.append(ModelCall(span, prompt, output, tree.container(span), tree.agent(span), error))
    return _keep_innermost(model_calls, tree)


def _try_reading(
    read: Callable[[], list[Message]], span: Span, *, may_be_cut: bool
) -> tuple[list[Message], str | None]:
    try:
        return read(), None
    except MALFORMED as error:
        if may_be_cut and isinstance(error, CutShortError):
            return [], None
        cause = str(error).split(". ")[0]
        return [], f"span {span.id} has messages that cannot be read ({cause}). Export it with complete attributes."


def _keep_innermost(model_calls: list[ModelCall], tree: SpanTree) -> list[ModelCall]:
    """A framework and its model's client may each have a span for one call, the second inside the first."""
    wrappers = set()
    for call in model_calls:
        for outer in tree.ancestors(call.span):
            if tree.kinds[outer] not in (tree.kinds[call.span], SpanKind.OTHER):
                break
            wrappers.add(outer)
    return [call for call in model_calls if call.span not in wrappers]


def _mark_side_calls(model_calls: list[ModelCall], answer: str | None) -> list[ModelCall]:
    """A guardrail or router has instructions of its own, uses no tools, and ends before the agent's work does."""
    answers = [call for call in model_calls if answer and any(message["content"] == answer for message in call.output)]
    working = [call for call in model_calls if not call.container and (call.uses_tools or call in answers[-1:])]
    instructions = {tuple(call.instructions) for call in working}

    def is_side_call(call: ModelCall) -> bool:
        is_other = not call.container and tuple(call.instructions) not in instructions
        return is_other and bool(working) and call.span.start < working[-1].span.start

    return [replace(call, container=call.span) if is_side_call(call) else call for call in model_calls]


@dataclass(slots=True, eq=False)
class TimedMessage:
    """A message of the run, with its time and the span inside which it was hidden from the user, if any."""

    time: int
    message: Message
    container: Span | None
    is_history: bool = False
    """It is known only from a later prompt."""


def timed_message(
    time: int, message: Message, container: Span | None, agent: str | None, *, is_history: bool = False
) -> TimedMessage:
    own = message.copy()
    if agent and (container or own["role"] in ("assistant", "tool")):
        own["agent"] = agent
    if container and own["content"] and own["role"] != "tool":
        own["internal"] = True
    return TimedMessage(time, own, container, is_history)


@dataclass(slots=True)
class _Conversation:
    last: ModelCall | None = None
    user_texts: Counter[str | None] = field(default_factory=Counter)
    """How often each text has appeared as a user's message."""


def extract_messages(traces: list[Trace]) -> list[TimedMessage]:
    """The messages that model calls show. Results among them are those that a later prompt repeats."""
    conversations: dict[Span | None, _Conversation] = {}
    entries: list[TimedMessage] = []
    for trace in traces:
        own: list[TimedMessage] = []
        for call in trace.model_calls:
            conversation = conversations.setdefault(call.container, _Conversation())
            own += _recover_output(conversation.last, call)
            start, end = call.span.start, call.span.end
            own += [
                timed_message(start, message, call.container, call.agent, is_history=True)
                for message in _new_messages(call, conversation, trace)
            ]
            for message in call.output:
                # Tools may run inside the model's span, so calls go at its start and the closing text at its end.
                is_closing = message is call.output[-1] and message["role"] == "assistant"
                time = end if is_closing and "tool_calls" not in message else start
                own.append(timed_message(time, message, call.container, call.agent))
            conversation.last = call
        entries += _add_question_and_answer(own, trace)
    return entries


def _recover_output(last: ModelCall | None, call: ModelCall) -> list[TimedMessage]:
    """What a model said in a call that recorded no output, as the next prompt repeats it."""
    if last is None or last.output or not last.prompt:
        return []
    before, now = ([message for message in one.prompt if message["role"] == "assistant"] for one in (last, call))
    return [
        timed_message(last.span.start, message, last.container, last.agent, is_history=True)
        for message in now[len(before) :]
    ]


def _new_messages(call: ModelCall, conversation: _Conversation, trace: Trace) -> list[Message]:
    prompt = [message for message in call.prompt if message["role"] != "user" or message["content"]]
    counts = Counter(message["content"] for message in prompt if message["role"] == "user")
    unseen, conversation.user_texts = counts - conversation.user_texts, counts | conversation.user_texts
    if (last := conversation.last) is None:
        return [message for message in prompt if not (call.container and message["role"] == "system")]

    reply_places = [place for place, message in enumerate(prompt) if message["role"] == "assistant"]
    tail = prompt[reply_places[-1] + 1 :] if reply_places else prompt
    results = [message for message in tail if message["role"] == "tool"]
    user_messages = [message for message in tail if message["role"] == "user"]
    is_users_turn = _is_users_turn(last, call, trace)
    # A user may say the same words twice, and a prompt that is cut to its last messages does not grow then.
    fresh = [message for message in user_messages if unseen[message["content"]]]
    if not fresh and is_users_turn and not results and (reply_places or last.span.trace != call.span.trace):
        fresh = user_messages[-1:]
    return results + [message if is_users_turn else message | {"internal": True} for message in fresh]


def _is_users_turn(last: ModelCall, call: ModelCall, trace: Trace) -> bool:
    """Whether it was the user's turn. If not, text in the user's role came from the framework or another agent."""
    if last.span.trace != call.span.trace:
        return True
    if any("tool_calls" in message or message.get("internal") for message in last.output[-1:]):
        return False
    if any(
        last.span.start <= execution.span.start < call.span.start and execution.container is call.container
        for execution in trace.executions
    ):
        return False
    echoed = any(message["content"] == reply["content"] for message in call.prompt for reply in last.output[-1:])
    return echoed or (last.agent, last.instructions) == (call.agent, call.instructions)


def _add_question_and_answer(entries: list[TimedMessage], trace: Trace) -> list[TimedMessage]:
    """A trace's entries with the question and the answer that its outermost agent recorded."""
    seen = [entry for entry in entries if not entry.container and not entry.message.get("internal")]
    if trace.question:
        asked = [entry.message for entry in seen if entry.message["role"] == "user"]
        if wrapped := [message for message in asked if trace.question in (message["content"] or "")]:
            wrapped[-1]["content"] = trace.question
        elif not asked:
            entries.insert(0, TimedMessage(trace.spans[0].start, {"role": "user", "content": trace.question}, None))
    if trace.answer:
        replies = [entry.message for entry in seen if entry.message["role"] == "assistant" and not entry.is_history]
        texts = [(message["content"] or "").strip() for message in replies]
        if trace.answer.strip() not in texts:
            end = max(span.end for span in trace.spans)
            entries.append(TimedMessage(end, {"role": "assistant", "content": trace.answer}, None))
        else:
            for message in reversed(replies):
                if (message["content"] or "").strip() == trace.answer.strip():
                    break
                message["internal"] = True
    return entries
