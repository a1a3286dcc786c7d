"""Learning the secrets of a run, and replacing them everywhere in it."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, TypeVar, cast

from goalpath.masking.detection import SecretSpan, find_password_answer, find_secrets, may_contain_secret
from goalpath.masking.known_values import KnownValues
from goalpath.masking.placeholders import (
    PLACEHOLDER,
    VARIABLE_PREFIX,
    placeholder_for,
    secret_variables,
    supplied_secrets,
)
from goalpath.masking.secret_names import SecretNameKind, classify_secret_name, is_distinctive, is_secret
from goalpath.masking.traversal import join_texts, map_texts
from goalpath.schemas.case import Case
from goalpath.schemas.run import Message, Run

Data = TypeVar("Data")

_MOST_REMEMBERED = 10_000


class Masker:
    """Replaces secrets by their placeholders. What it has learned to be a secret is replaced wherever it appears.

    It also replaces what `parent` knows or, without one, the secret-looking variables of the `environment`.
    """

    def __init__(self, parent: "Masker | None" = None, *, environment: bool = True) -> None:
        if parent is None and environment:
            parent = _environment_masker(tuple(os.environ.items()))
        self.values: dict[str, str | None] = {}
        """The secrets learned so far, each with its placeholder if that is not the usual one."""
        self._known: KnownValues | None = None
        self._public: set[str] = set()
        # Without `self`: a reference cycle for each exchange would keep the garbage collector busy.
        self._ancestors: tuple[Masker, ...] = (parent, *parent._ancestors) if parent else ()

    def add(self, value: str, placeholder: str | None = None) -> None:
        """Treat `value` as a secret, whatever it looks like."""
        if value not in self.values:
            self._known = self._known or KnownValues()
            self._known.add(value)
        self.values[value] = placeholder or self.values.get(value)

    def learn(self, *data: Any) -> "Masker":
        """Take in the secrets of texts, JSON values, messages and models. Returns this masker."""
        certain: list[str] = []
        guessed: list[str] = []

        def collect(text: str, kind: SecretNameKind | None) -> str:
            if kind is SecretNameKind.PUBLIC and " " not in text and "://" not in text:
                self._public.add(text)
            elif self._is_whole_secret(text, kind):
                certain.append(text)
            else:
                if kind is SecretNameKind.PUBLIC:  # The address of the next page.
                    self._public.update(re.findall(r"[?&]token=([^&#\s]+)", text))
                guessed.extend(span.value for span in find_secrets(text))
            return text

        for item in filter(None, data):
            map_texts(item, collect, may_contain_secret)
        for value in certain:
            self.add(value)
        for value in guessed:
            if not self._is_exempt(value):
                self.add(value)
        return self

    def learn_messages(self, messages: Sequence[Message]) -> "Masker":
        """Like `learn`, but quicker, and it also takes a bare answer to "What is your password?" for a secret."""
        dialogue = []
        for message in messages:
            if message["role"] == "system" and len(message) == 2:
                for value in _secrets_of_prompt(message["content"]):
                    self.add(value)
            else:
                dialogue.append(message)
        if may_contain_secret(join_texts(dialogue)):
            self.learn([message for message in dialogue if may_contain_secret(join_texts([message]))])
            for question, answer in pairwise(messages):
                is_answer = (question["role"], answer["role"]) == ("assistant", "user")
                if is_answer and (found := find_password_answer(question["content"] or "", answer["content"] or "")):
                    self.add(found)
        return self

    def mask(self, data: Data) -> Data:
        """A text, JSON value, message, model or dataclass without its secrets; `data` itself if it has none."""
        return cast(Data, map_texts(data, self._mask_text, self.may_change))

    def mask_messages(self, messages: list[Message]) -> list[Message]:
        """Like `mask`, but quicker."""
        return self.mask(messages) if self.may_change(join_texts(messages)) else messages

    def may_change(self, text: str) -> bool:
        """A quick test. If it is false, masking leaves `text` as it is."""
        for masker in (self, *self._ancestors):
            if masker._known and masker._known.may_appear_in(text):
                return True
        return may_contain_secret(text)

    def _all_known(self) -> list[KnownValues]:
        return [masker._known for masker in (self, *self._ancestors) if masker._known]

    def _mask_text(self, text: str, kind: SecretNameKind | None) -> str:
        if self._is_whole_secret(text, kind):
            return self._placeholder(text) or text
        spans = [span for span in find_secrets(text) if not self._is_exempt(span.value)]
        spans += (span for known in self._all_known() for span in known.find(text))
        if not spans:
            return text
        # A span without a value is a placeholder, which is kept so that nothing inside it is replaced.
        spans += (SecretSpan(*match.span(), "") for match in PLACEHOLDER.finditer(text))
        pieces, done = [], 0
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):
            placeholder = span.end > done and (self._placeholder(span.value) if span.value else text[slice(*span[:2])])
            if placeholder:
                pieces += [text[done : span.start], placeholder]
                done = span.end
        return "".join(pieces) + text[done:]

    def _placeholder(self, value: str) -> str | None:
        chosen = (masker.values.get(value) for masker in (self, *self._ancestors))
        return next(filter(None, chosen), None) or placeholder_for(value)

    def _is_whole_secret(self, text: str, kind: SecretNameKind | None) -> bool:
        return (
            kind is not None and is_secret(text, kind) and (kind is SecretNameKind.PASSWORD or text not in self._public)
        )

    def _is_exempt(self, guess: str) -> bool:
        """A paging token, or a known password together with the exclamation mark that ends its sentence."""
        shorter = guess.rstrip("!")
        return guess in self._public or (guess not in self.values and shorter != guess and shorter in self.values)


class FixedValuesMasker(Masker):
    """Replaces the given values by the given placeholders, and nothing else."""

    def __init__(self, placeholders: Mapping[str, str]) -> None:
        super().__init__(environment=False)
        for value, placeholder in placeholders.items():
            self.add(value, placeholder)

    def _placeholder(self, value: str) -> str | None:
        return self.values.get(value)


class TrafficMasker:
    """Masks conversations that arrive one exchange at a time, and remembers their distinctive secrets."""

    def __init__(self) -> None:
        self.remembered = Masker()

    def learn_exchange(self, messages: Sequence[Message], *data: Any) -> tuple[Masker, bool]:
        """The masker for an exchange, and whether it knows new secrets, which earlier entries may still contain."""
        if len(self.remembered.values) > _MOST_REMEMBERED:
            recent, self.remembered = list(self.remembered.values)[-_MOST_REMEMBERED // 2 :], Masker()
            for value in recent:
                self.remembered.add(value)
        masker = Masker(self.remembered).learn_messages(messages).learn(*data)
        new = [value for value in masker.values if value not in self.remembered.values]
        for value in filter(is_distinctive, new):
            self.remembered.add(value)
        return masker, bool(new)


def mask(data: Data) -> Data:
    """A text, JSON value or model without the secrets that it or the environment shows. Not for runs and cases."""
    return Masker().learn(data).mask(data)


def mask_run(run: Run, case: Case | None = None) -> Run:
    """`run` without its secrets. A value that the environment supplied for `case` gets the case's placeholder."""
    return masker_for(run, case).mask(run)


def mask_case(case: Case, *runs: Run) -> Case:
    """`case` without its own secrets and those of `runs`, and with a variable for each that the user sends."""
    masker = Masker()
    for run in runs:
        masker.learn_messages(run.messages)
    case = masker.learn(case).mask(case)
    if (variables := secret_variables(case)) == case.goalpath.secrets:
        return case
    return case.model_copy(update={"goalpath": case.goalpath.model_copy(update={"secrets": variables})})


def masker_for(run: Run | None, case: Case | None = None) -> Masker:
    """A masker that knows the secrets of a run and of its case, for whatever is said about them."""
    masker = Masker()
    if case:
        for placeholder, value in supplied_secrets(case).items():
            masker.add(value, placeholder)
        masker.learn(case)
    return masker.learn_messages(run.messages).learn(run.error, run.model_extra) if run else masker


@lru_cache(maxsize=64)
def _secrets_of_prompt(prompt: str | None) -> tuple[str, ...]:
    """A system prompt is long, and the same in many runs."""
    return tuple(Masker(environment=False).learn(prompt).values)


@lru_cache(maxsize=1)
def _environment_masker(variables: tuple[tuple[str, str], ...]) -> Masker:
    masker = Masker(environment=False)
    for name, value in variables:
        kind = SecretNameKind.PASSWORD if name.startswith(VARIABLE_PREFIX) else classify_secret_name(name)
        kind = SecretNameKind.TOKEN if kind is SecretNameKind.KEY else kind
        found = [value] if is_secret(value, kind) and name not in ("PWD", "OLDPWD") else []
        if not found and " " not in value:  # Such as DATABASE_URL, but not a commit's message.
            found = [span.value for span in find_secrets(value)]
        for secret in filter(is_distinctive, found):
            masker.add(secret)
    return masker
