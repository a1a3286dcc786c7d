"""Cutting a story into what it asks for and what it only tells."""

import re
from dataclasses import dataclass

from goalpath.generator.vocabulary import ASKING, EVERY, FILLERS, VAGUE, Word, is_action, words_in

QUOTED = re.compile(r"""(?<!\w)(?:"([^"]+)"|“([^”]+)”|'(.+?)'(?!\w)|‘(.+?)’(?!\w))""")

_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St|No))(?<!\bMrs)[.!?]+(?:\s+|$)|[;\n]\s*")
_JOINT = re.compile(
    r",? (?=because\b|so that\b|since (?:i|it|my)\b|before (?:some|any)(?:one|body)\b)"
    r"|(?!(?<=[a-z]), who (?:has|works|just)\b)(?:,? (?:and then|and also|and|then|so)|[,:]) (?=(\w+))",
    re.IGNORECASE,
)
_GREETING = re.compile(r"^(?:hi|hello|hey)(?: there)?(, )", re.IGNORECASE)
_LOOK_UP_AND_TELL = re.compile(r"\b(?:look up|find|search for)(?: [\w@.-]+){1,3}? and (?=tell me)", re.I)
_CLAUSE_STARTS = ASKING | frozenset("i my you your please can could how want need would".split())
_OBJECT_STARTS = frozenset("a an away down it me my off our out that the them this up".split())
_INFORMATION = frozenset("breakdown estimate forecast price quote".split())
"""To want "a price" is to ask."""
_WISH = re.compile(
    r"\?|\b(?:wants?|needs?|(?<!feel )like|wish|please|can you|could you|^you can|wonder\w*|trying|looking"
    r"|(?:forgot(?:ten)?|remember|recall|lost track of|curious) (?:wh\w+|how))\b",
    re.I,
)
_STATEMENT = re.compile(
    r"(?:i|my|we|our|your?|this|the|it|there|he|she|they|some(?:one|body)|because|since|as|so that"
    r"|\w+(?: [\w-]+)? ?(?::| is| was| has| here)|(?:before|after) (?:\w+ing|\w+one|\w+body)|(?!let)\w+['’]s \w+ing"
    r"|their|his|her|its|that|something|nothing|nobody|every(?:thing|one|body)|no (?:idea|rush|hurry|worries)"
    r"|(?:just |finally |recently )?(?:[a-z]{2,}[^e]ed|bought|found|got|had|left|lost|paid|saw|sent|took|went)"
    r"|\w+ news|(?:two|a couple of|a few) things|turns out|sorry|oops|unfortunately|for|on|regarding"
    r"|\S*[@\d]\S*$)(?!\w)",
    re.IGNORECASE,
)
_EVENT = re.compile(
    r"(?:(?!(?:my|our|your|the|it|them|me) )\S+ ){1,5}?"
    r"(?:is|are|was|were|has|have|keeps?|shows|arrived|went|came|\w+n't"
    r"|(?:[a-z]+ed|asks|broke|lent|told|took)(?= (?:my|our|your?|me|the|an?) ))(?!\w)"
    r"|(?:can|won)'t |(?:username|login) \S+$",
    re.IGNORECASE,
)
"""A subject and its verb, as in "Hail cracked my window"."""
_WISHING = re.compile(
    r"(?:(?:\S+ ){0,3}?(?:want|need|like)|(?:\S+ ){1,8}?(?:wants|needs)) (?:to get (?=an? ))?|(?:please )?get (?=an? )",
    re.I,
)
_NAMED_DEED = re.compile(
    r"\b(?:(?:want|need|like)s?|please (?:get|have)) (?:(?:an?|my|your) \w+ (reset|change|update)$"
    r"|(?:it|him|her|them|(?:that|this|the|my|your)(?: (?!that|which|i\b|you\b|was|were)\w+){1,3}"
    r"|(?:\w+ )?\S*\d\S*) ([a-z]+ed)(?= (?:as|to) |$))",
    re.I,
)
"""As in "I need a password reset" and "I want it cancelled"."""
_COURTESY = re.compile(
    r"(?:hi|hello|hey|thanks|thank you|please|good \w+|also|while you(?:['’]re| are) at it)"
    r"(?: there| a lot| (?:so|very) much| in advance)?\W*"
    r"|(?:thanks|regards|cheers),(?-i:(?: [A-Z]\w+){1,3})",
    re.IGNORECASE,
)
_ASKS_THE_SAME = re.compile(r"(?:(?:i|you) )?(?:want|need|would like) to (?:know|find out)(?: why)?", re.I)
"""After "They asked what Bo weighs", it belongs to that clause."""
_NO_LONGER = re.compile(r"\b(?:no longer|don['’]t|do not) (?:need|want)", re.I)
_AT_A_LOSS = re.compile(r"\b(?:lost track of|curious)\b", re.I)
_ADVICE = re.compile(r"\b(?:worth \w+ing|worth it|worthwhile|good idea|should (?:i|we)|(?:i|we|you) should)\b", re.I)
_A_FIELD = re.compile(r"[\w-]+ (?:address|date|id|of|status|time)\b(?! off)")
"""In "the name and start date", `start` is no verb."""
_ORDER = re.compile(
    r"(?!(?:but|if|like|not|or|since|than|under|unless|without)\b)[a-z]+(?<!ed|ng|.s) (?:it|that one)\b"
)
"""An unknown verb with its object: "…, so ack that one"."""
_PERSONAL = re.compile(
    r"\b(?:my|mine|your|(?:my|your)self|(?:for|to) me|(?:am|do|did|have) i|i (?:am|have)|you (?:are|have))\b", re.I
)
_NUMBERED_SUBJECT = re.compile(r"\w+ \S*\d\S* (?:still |never )?(?:is|was|has|arrived|came|went)")
_HEADING = re.compile(r"\w+ [\w-]*\d[\w-]*:")
_FOR_EACH = re.compile(r"for (?:each|all|every)\b", re.I)
_INQUIRY = re.compile(r"(?:how|why|is|are|am|do|does|did|has|have|was|were|(?:can|could|may|should) i)\b", re.I)


@dataclass(frozen=True)
class Clause:
    text: str
    start: int
    end: int
    words: tuple[Word, ...]
    """With their places in the whole story."""

    @property
    def is_request(self) -> bool:
        """Whatever is not plainly a statement counts, so that no wish is passed over."""
        first = self.words[0].text
        is_told = _EVENT.match(self.text) and first not in _CLAUSE_STARTS and not self._starts_as_an_order
        is_stated = (is_told or _STATEMENT.match(self.text)) and first not in ASKING | {"how", "why"}
        must_act = any(is_action(word.text) and self.text_before(word).endswith("have to ") for word in self.words)
        return not self.is_a_courtesy and bool(_WISH.search(self.text) or must_act or not is_stated)

    @property
    def is_a_courtesy(self) -> bool:
        return bool(_COURTESY.fullmatch(self.text))

    @property
    def _starts_as_an_order(self) -> bool:
        """In the middle of a sentence, "order 17 is late" does not."""
        return is_action(self.words[0].text) and not _NUMBERED_SUBJECT.match(self.text)

    @property
    def verb(self) -> str | None:
        """What the user wants done. None if they want to know something."""
        if _INQUIRY.match(self.text):
            return None
        if deed := _NAMED_DEED.search(self.text):
            return (deed[1] or deed[2]).lower()
        first = self.words[0].text
        wish = None if first in ASKING - {"get"} or is_action(first) else _WISHING.match(self.text)
        for word in words_in(self.text[wish.end() if wish else 0 :]):
            if word.text in ASKING | _INFORMATION or word.text in ("my", "your", "the"):
                return None
            if word.text not in FILLERS | VAGUE:
                return word.text
        return None

    @property
    def is_question(self) -> bool:
        """Whether it starts as only a wish to know something does."""
        return self.words[0].text in ("what", "which", "who", "when", "where", "how") and not self.says("please")

    @property
    def only_asks(self) -> bool:
        """Whether it is plain that nothing is to be changed."""
        return self.verb is None and bool(
            _INQUIRY.match(self.text) or self.says("how", *ASKING - {"get", "give", "see"})
        )

    @property
    def may_be_a_motive(self) -> bool:
        """As "I need to ring Ann" is before "What is her number?"."""
        has_an_object = self.words[0].text == self.verb and self.after(self.words[0]) in _OBJECT_STARTS
        is_direct = self._starts_as_an_order or has_an_object or self.text.endswith("?") or self.says("please")
        return not is_direct and bool(self.verb or self.says("see", "give") or _AT_A_LOSS.search(self.text))

    def gives_the_reason_for(self, other: "Clause") -> bool:
        """As in "I no longer need the room. Please cancel it" and "I wonder if I should move. What is my rent?"."""
        if self.seeks_advice:
            return other.only_asks and not self.text.endswith("?")
        return bool(_NO_LONGER.search(self.text) and other.points_back and other.verb)

    @property
    def seeks_advice(self) -> bool:
        """No field of a result says whether something is worth doing."""
        return bool(_ADVICE.search(self.text)) and (
            self.is_yes_or_no or self.says("if") or self.words[0].text == "should"
        )

    @property
    def points_back(self) -> bool:
        return bool(re.search(r"\b(?:it|them|that|ones?|both)\b", self.text, re.I))

    @property
    def is_yes_or_no(self) -> bool:
        return self.words[0].text in "is are am do does did has have was were".split() or self.says("whether")

    @property
    def is_personal(self) -> bool:
        """Whether its answer depends on who asks."""
        return bool(_PERSONAL.search(self.text))

    @property
    def points_to_somebody(self) -> bool:
        return self.says("he", "she", "her", "his", "him", "they", "their", "them")

    @property
    def is_a_wish(self) -> bool:
        return self.says("want", "wants", "need", "needs", "like", "wish")

    @property
    def wants_every(self) -> bool:
        return self.says(*EVERY)

    @property
    def chosen_among(self) -> list[str]:
        """`room` for "Which room is it?"."""
        return [word.text for word in self.words if self.before(word) in ("which", "what") and word.text not in FILLERS]

    def is_subject(self, word: Word) -> bool:
        """As `customer` is in "a customer wants to pay"."""
        return any(other.text in ("wants", "needs", "would") and other.start > word.start for other in self.words)

    def has(self, place: int) -> bool:
        return self.start <= place < self.end

    def after(self, word: Word) -> str | None:
        return next((other.text for other in self.words if other.start >= word.end), None)

    def before(self, word: Word) -> str | None:
        return next((other.text for other in reversed(self.words) if other.end <= word.start), None)

    def text_before(self, word: Word) -> str:
        return self.text[: word.start - self.words[0].start]

    def says(self, *words: str) -> bool:
        return any(word.text in words for word in self.words)


def clauses_of(story: str) -> list[Clause]:
    masked = QUOTED.sub(lambda match: "_" * len(match[0]), story)
    cuts = [match.span() for match in _SENTENCE_END.finditer(masked)]
    cuts += [match.span(1) for match in _GREETING.finditer(masked)]
    joints = [match for match in _JOINT.finditer(masked) if _starts_clause(match[1], masked[match.end() :])]
    whole = {match.end() for match in _LOOK_UP_AND_TELL.finditer(masked)}
    cuts += [match.span() for match in joints if match.end() not in whole]
    clauses: list[Clause] = []
    words, start = words_in(story), 0
    for end, following in [*sorted(cuts), (len(story), len(story))]:
        if inside := tuple(word for word in words if start <= word.start < end):
            if clauses and (_ASKS_THE_SAME.fullmatch(story[start:end].strip()) or _FOR_EACH.match(clauses[-1].text)):
                start, inside = clauses[-1].start, (*clauses.pop().words, *inside)
            is_a_heading = _HEADING.fullmatch(story[start : end + 1].strip()) and not is_action(inside[0].text)
            mark = "?" if "?" in story[end:following] else ":" if is_a_heading and inside[0].text not in ASKING else ""
            clauses.append(Clause(story[start:end].strip() + mark, start, end, inside))
        start = max(start, following)
    return clauses


def _starts_clause(word: str | None, rest: str) -> bool:
    if word in ("my", "your"):
        # In "show my pay and my bonus", both are asked for.
        return bool(re.match(r"\w+(?: \w+){1,2} is ", rest))
    if (
        word is None
        or word.lower() in _CLAUSE_STARTS
        or rest.startswith(("let me ", "let us ", "be told ", "be shown "))
    ):
        return True
    is_an_order = is_action(words_in(rest)[0].text) or bool(_ORDER.match(rest) and word not in FILLERS)
    return word.islower() and is_an_order and not _A_FIELD.match(rest)
