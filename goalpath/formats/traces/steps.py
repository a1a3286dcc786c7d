"""One trace as the model calls and tool calls that it holds."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from goalpath.formats.traces.executions import Execution, executions_in
from goalpath.formats.traces.prompts import answer_of, output_of, prompt_of, question_of
from goalpath.formats.traces.spans import Span
from goalpath.formats.traces.tree import Kind, Tree
from goalpath.formats.wire import MALFORMED
from goalpath.schemas.run import Message


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    """One call of a model."""

    span: Span
    prompt: list[Message]
    output: list[Message]
    host: Span | None
    """The span inside which it ran out of the user's sight, if any. Steps with one host are one conversation."""
    agent: str | None
    fault: str | None
    """Why messages that a verdict may depend on could not be read."""

    @property
    def instructions(self) -> list[str | None]:
        return [message["content"] for message in self.prompt if message["role"] == "system"]

    @property
    def uses_tools(self) -> bool:
        return any("tool_calls" in message or message["role"] == "tool" for message in self.prompt + self.output)


@dataclass(frozen=True, slots=True)
class Trace:
    spans: list[Span]
    steps: list[Step]
    executions: list[Execution]
    question: str | None
    """What the outermost agent was asked, if its span says so."""
    answer: str | None


def read_trace(spans: list[Span]) -> Trace | None:
    """None for a trace in which no agent, model or tool shows, such as a health check's."""
    tree = Tree(spans)
    steps = _innermost(_steps(tree, Kind.MODEL), tree) or _innermost(_steps(tree, Kind.AGENT), tree)
    executions = executions_in(tree)
    if not (steps or executions or tree.of_kind(Kind.AGENT)):
        return None
    outer = [span for span in spans if _faces_user(span, tree)]
    question = next(filter(None, map(question_of, outer)), None)
    answer = next(filter(None, map(answer_of, sorted(outer, key=lambda span: -span.end))), None)
    return Trace(spans, _with_asides(steps, answer), executions, question, answer)


def _faces_user(span: Span, tree: Tree) -> bool:
    """Whether this is an outermost agent, or a chain that is the whole trace."""
    if tree.kinds[span] is Kind.AGENT:
        return not tree.host(span) and all(tree.kinds[outer] is Kind.OTHER for outer in tree.ancestors(span))
    return tree.kinds[span] is Kind.OTHER and span is tree.spans[0] and not span.parent


def _steps(tree: Tree, kind: Kind) -> list[Step]:
    steps = []
    has_tools = bool(tree.of_kind(Kind.TOOL))
    for span in tree.of_kind(kind):
        prompt, prompt_fault = _attempt(prompt_of, span)
        output, fault = _attempt(output_of, span)
        # Long prompts are often cut short. That loses results only where tools have no spans of their own.
        fault = fault or (None if has_tools else prompt_fault)
        if fault or output or (prompt and span.error is None):
            steps.append(Step(span, prompt, output, tree.host(span), tree.agent(span), fault))
    return steps


def _attempt(read: Callable[[Span], list[Message]], span: Span) -> tuple[list[Message], str | None]:
    try:
        return read(span), None
    except MALFORMED as error:
        cause = str(error).split(". ")[0]
        return [], f"span {span.id} has messages that cannot be read ({cause}). Export it with whole attributes."


def _innermost(steps: list[Step], tree: Tree) -> list[Step]:
    """A framework and its model's client may each have a span for one call, the second inside the first."""
    wrappers = set()
    for step in steps:
        for outer in tree.ancestors(step.span):
            if tree.kinds[outer] not in (tree.kinds[step.span], Kind.OTHER):
                break
            wrappers.add(outer)
    return [step for step in steps if step.span not in wrappers]


def _with_asides(steps: list[Step], answer: str | None) -> list[Step]:
    """A guardrail or router has instructions of its own, uses no tools, and ends before the agent's work does."""
    answers = [step for step in steps if answer and any(message["content"] == answer for message in step.output)]
    working = [step for step in steps if not step.host and (step.uses_tools or step in answers[-1:])]
    instructions = {tuple(step.instructions) for step in working}

    def is_aside(step: Step) -> bool:
        is_other = not step.host and tuple(step.instructions) not in instructions
        return is_other and bool(working) and step.span.start < working[-1].span.start

    return [replace(step, host=step.span) if is_aside(step) else step for step in steps]
