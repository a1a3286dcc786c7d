"""The user's turns in each variant of a story. A line from the model is used only if it agrees with the story."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz import fuzz

from goalpath.generator.facts import Fact
from goalpath.generator.grounding import Grounds
from goalpath.generator.plan import Plan
from goalpath.generator.requests import clauses_of
from goalpath.generator.rewording import in_first_person, slip_for, without_values
from goalpath.generator.vocabulary import FILLERS, VAGUE, among, content_words, is_action, words_in
from goalpath.llm.model import Model, UnusableReplyError
from goalpath.llm.prompts import object_schema
from goalpath.schemas.run import Message
from goalpath.text.keywords import contains_value, mentions
from goalpath.tools.effects import words_of

NEAR_DUPLICATE = 85
"""The likeness of two lines' words, out of 100, from which they count as one."""

_MANNERS = {
    "casual": "in a casual, chatty tone, keeping every detail.",
    "formal": "in a formal, polite tone, keeping every detail.",
    "hurried": "as someone in a great hurry, keeping every detail.",
    "newcomer": "as a shy first-time user, keeping every detail.",
}
_INTENT = "as one short request without any names, numbers or dates."
_ADDRESSING = re.compile(r"(?<!can )(?<!could )(?<!would )(?<!will )(?<!thank )(?<!if )\byour?\b", re.IGNORECASE)
"""A line with this speaks as the assistant."""
_WEIGHTY = ("not", "never", "urgent", "urgently")
"""Words that could change what an agent does."""
_SMALL_TALK = frozenset(
    """able appreciate appreciated asap assist assistance assistant curious dear grateful greatly hope hurry immediately
    information inquire interested madam moment possible question quick quickly really regarding request sir soon sorry
    sure""".split()
)


class Opening(NamedTuple):
    style: str
    line: str
    details: str | None = None
    """The user's second turn, for an opening line that leaves something out."""


@dataclass
class Openings:
    grounds: Grounds
    plan: Plan
    model: Model
    acts_unasked: bool
    """The plan has a write for which an agent needs no value from the user."""

    def __iter__(self) -> Iterator[Opening]:
        """Each differs from all before it. The model is asked only when the next one is wanted."""
        lines: list[str] = []
        for candidates in self._candidates():
            for opening in candidates:
                if all(_likeness(opening.line, line) < NEAR_DUPLICATE for line in lines):
                    lines.append(opening.line)
                    yield opening
                    break

    def _candidates(self) -> Iterator[Iterator[Opening]]:
        """For each style, the lines to try."""
        whole = in_first_person(self.grounds.story)
        yield iter([Opening("complete", whole)])
        yield self._intents(whole)
        first, *others = (self._reworded(style, whole) for style in _MANNERS)
        yield from (first, self._corrected(whole), *others)
        yield iter([Opening("vague", "Hello, could you help me with something?", whole)])

    @property
    def _given(self) -> list[Fact]:
        """The values in the story."""
        arguments = [step.arguments for step in self.plan.steps]
        return [
            fact for fact in self.grounds.facts if fact.is_firm or any(fact.text in call.values() for call in arguments)
        ]

    def _intents(self, whole: str) -> Iterator[Opening]:
        """Given an intent that it can act on, an agent would rightly do so before it hears the rest."""
        for line in () if self.acts_unasked else self._lines_of_intent():
            if self._agrees(line) and not any(mentions(line, text) for text in self._texts):
                yield Opening("intent", line, whole)
        topic = " ".join(word for word in words_of(self.plan.steps[-1].tool)[1:] if word not in FILLERS | {"off"})
        if topic and not any(mentions(topic, text) for text in self._texts):
            yield Opening("intent", f"I need some help regarding the {topic}.", whole)
        yield Opening("intent", "I would like some help, please.", whole)

    def _lines_of_intent(self) -> Iterator[str]:
        """The model's wording, then the requests with their values struck out."""
        story = self.grounds.story
        requests = [clause for clause in clauses_of(story) if clause.is_request]
        parts = [without_values(story, clause, self._given) for clause in requests]
        struck = [in_first_person(" ".join(parts))] if all(parts) else []
        if written := self._from_model(in_first_person(" ".join(clause.text for clause in requests) or story), _INTENT):
            yield written
        yield from struck

    @property
    def _topic(self) -> list[str]:
        """The words of the requests, other than their values."""
        words = (word for clause in clauses_of(self.grounds.story) if clause.is_request for word in clause.words)
        values = self._given
        plain = (word for word in words if not any(fact.covers(word.start, word.end) for fact in values))
        labels = {word for fact in values for word in (*fact.labels, fact.unit) if fact.is_exact}
        return [word.text for word in plain if word.text not in FILLERS | VAGUE | labels]

    @property
    def _texts(self) -> list[str]:
        return [fact.text for fact in self._given]

    def _reworded(self, style: str, whole: str) -> Iterator[Opening]:
        line = self._from_model(whole, _MANNERS[style])
        if line and self._agrees(line) and self._keeps_all(line):
            yield Opening(style, line)

    def _corrected(self, whole: str) -> Iterator[Opening]:
        """The slip is mended within the line, since an agent would rightly act on it otherwise."""
        arguments = [step.arguments for step in self.plan.steps]
        for fact in reversed(self._given):
            slip = slip_for(fact) if whole.count(fact.text) == 1 and contains_value(arguments, fact.text) else None
            if slip and not contains_value([whole, arguments], slip):
                mended = f"Oh wait, sorry, I mistyped that: it should be {fact.text}, not {slip}."
                yield Opening("correction", f"{whole.replace(fact.text, slip)} {mended}")

    def _from_model(self, text: str, manner: str) -> str | None:
        messages: list[Message] = [
            {"role": "system", "content": "You rewrite a user's message to an assistant. Write as that user."},
            {"role": "user", "content": f"Message: {text}\nRewrite the message {manner}"},
        ]
        schema = object_schema(message={"type": "string", "maxLength": 100 + 2 * len(text)})
        try:
            return " ".join(self.model.ask(messages, schema, max_tokens=40 + len(text))["message"].split())
        except UnusableReplyError:
            return None

    def _agrees(self, line: str) -> bool:
        """The line is a request on the story's topic, and brings no value, deed or denial of its own."""
        story = self.grounds.story
        said, words = content_words(story), content_words(line)
        new = [word for word in words if not among(word, said) and word not in _SMALL_TALK | VAGUE]
        if any(is_action(word) or word in _WEIGHTY or not word.isalpha() for word in new):
            return False
        own, asked = ([c for c in clauses_of(text) if c.is_request] for text in (line, story))
        deeds, wanted = ([c.verb for c in clauses if c.verb and is_action(c.verb)] for clauses in (own, asked))
        topic = self._topic
        return (
            bool(own)
            and all(mentions(story, fact.text) for fact in self._facts_in(line) if fact.is_firm and fact.text != "I")
            and all(among(deed, wanted) for deed in deeds)
            and all(among(deed, words) for deed in wanted[:1])
            and 2 * sum(among(word, words) for word in topic) > len(topic) - 1
            and bool(_ADDRESSING.search(in_first_person(story)) or not _ADDRESSING.search(line))
        )

    def _keeps_all(self, line: str) -> bool:
        """Each value of the story is there, in the same order, and so is each word that a request turns on."""
        places = [line.lower().find(fact.text.lower()) for fact in self._given if not fact.is_self]
        directions = [{(f.text.lower(), f.direction) for f in facts} for facts in (self._given, self._facts_in(line))]
        return (
            all(mentions(line, text) for text in self._texts)
            and places == sorted(places)
            and all(pair in directions[1] for pair in directions[0] if pair[1])
        )

    def _facts_in(self, line: str) -> list[Fact]:
        return Grounds(line, self.grounds.today).facts


def _likeness(first: str, second: str) -> float:
    words: Sequence[list[str]] = [[word.text for word in words_in(text)] for text in (first, second)]
    return float(fuzz.ratio(*map(sorted, words)))
