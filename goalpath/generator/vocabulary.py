"""English words: which carry meaning, and which mean the same."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from goalpath.tools.effects import guess_effect, words_of

ASKING = frozenset(
    """check display fetch find get give know learn list look lookup provide pull remind retrieve review search see
    show tell view what when where whether which who whom wonder wondering""".split()
)
EVERY = frozenset("all each every both everyone everybody everything".split())
# Words that change a request, such as "not", "if", "last" and "more", are left out so that they must be accounted for.
FILLERS = (
    ASKING
    | EVERY
    | frozenset(
        """a about also am an and any are as at be been being between by called can could currently d did do does for
        from had has have he hello help her here hey hi him his how i in into is it its just kindly let like ll m many
        may me mine much my named need needs now of on onto our out please re right s saying says she so some thank
        thanks that the their them then there these they this those through till titled to toward towards trying until
        up us using ve via want wants was we were whichever will wish with would you your""".split()
    )
)
VAGUE = frozenset(
    """already asap contents current data detail details directly doing entire exact exactly full go going got honestly
    immediately info information new number ones options overview period quickly really record records scheduled should
    specific still summary supposed system taking thing things yet""".split()
)
"""Words that need no tool of their own."""
STATES = frozenset(
    """active approved cancelled closed completed done finished open outstanding overdue paid pending rejected resolved
    unpaid""".split()
)
"""In "my open tickets", such a word picks some records, unless it is the tool's own."""
IDENTIFIERS = frozenset(
    "id ids code codes number numbers no key sku ref reference uuid identifier pnr serial uid guid isbn barcode".split()
)
PEOPLE = frozenset(
    """assignee attendee author client colleague customer employee guest login member name owner passenger patient
    people person profile recipient requester sender staff student user username worker""".split()
)
ORIGINS = frozenset("from since start starting begin beginning source origin src departure between checkin".split())
DESTINATIONS = frozenset("to into until till through end ending target destination dest dst checkout".split())

HONORIFICS = frozenset("Doctor Dr Miss Mr Mrs Ms Prof Professor".split())
_EVERYDAY_ACTIONS = frozenset(
    "borrow bump ditch extend join lend lower postpone raise resolve scrap swap switch".split()
)

# A word may stand in several groups. Two words are alike if they share one, so likeness does not spread.
_GROUPS = """
    create make add open file submit raise log place issue | create make add open file submit raise start
    update change set modify edit correct
    delete remove erase | cancel cancellation | book reserve schedule arrange | booking reservation
    freeze block lock suspend | unfreeze unblock unlock | transfer move send wire | send email message notify
    buy order purchase | enroll enrol enrollment enrolment register join | assign reassign assignee | close resolve
    pay payment settle | reschedule move postpone | approve accept | reject decline deny | enable activate
    disable deactivate | renew extend refill | put place | borrow loan lend checkout
    request apply submit take | turn switch set | car vehicle | car auto | set toggle | turn toggle | switch toggle
    refund reimburse | price cost fee fare charge expensive rent | amount money dollar buck euro pound sum fund
    balance left remaining money | dollar usd | euro eur | pound gbp | yen jpy | quantity count unit piece copy qty
    total sum | status state progress | arrive arrival delivery deliver eta | location place address locate live based
    date day | due deadline | user username login | email mail | phone telephone mobile cell
    timeoff vacation leave pto holiday | salary pay wage earn paid compensation | manager boss supervisor
    report subordinate team | employee staff worker | customer client | product item article
    stock inventory available availability | available availability free | parcel package shipment consignment
    ticket case incident issue | meeting event appointment | course class | grade mark score | exam test
    weather forecast | city town | transaction statement | doctor physician | temperature degree warm cold hot
    author wrote written writer | flight fly | title name | teach teacher instructor professor coach
    guest people person party | expire expiry expiration end | depart departure leave | document doc article
    job role position | department dept | remaining left remain | description describe | size large big
    owe outstanding debt | outstanding unpaid owe | supply supplier vendor | drug medication medicine
    invoice bill | movie film | song track | room suite | shop store branch | company employer organisation organization
    task todo | note memo | owe due | pending waiting | late delay | duration long | cancel withdraw | cancel delete
    charge transaction | server instance | insurance policy | deal opportunity | trip booking
    seat sit | owner own | assign handle
    mark move | mark update set | add post | upgrade downgrade change switch | owe bill | status stage progress
    yearly annual | job opening vacancy | parcel box
    appeal contest dispute challenge | fine penalty | reserve hold | close shut | note comment remark
    assignee handle handler technician | cancel scrap abort | extend prolong | redirect reroute divert
    colour color | birthday birth born | cuisine food | coupon voucher | contact reach | weight weigh heavy | age old
    done close | done complete finish | done resolve | cancel ditch | gb gigabyte | kg kilogram
    drop withdraw | rate apr interest | bump raise increase set | swap change
    usage utilisation utilization load | vm instance | shot vaccine vaccination | allergy allergic
    amount value worth | daily day | weekly week | monthly month | yearly year
"""
_PHRASES = {
    "timeoff": r"(?:time|days?)[ -]offs?",
    "enroll": r"sign(?: \w+)? up",
    "email": r"e-mail(?: address)?|email address",
    "phone": r"(?:(?:tele|cell |mobile )?phone|mobile) number"
    r"|(?:(?<=what )|(?<=her )|(?<=his )|(?<=their ))number(?! of)|(?<=the )number(?= for (?:the )?(?-i:[A-Z]))",
    "me": r"(?<=to )(?:my|your)self",
    "owe": r"owed|owing",
    "title": r"job titles?",
    "net": r"take-home(?: pay)?|net pay",
    "username": r"(?:user|login) name",
    "checkin": r"check[ -]in(?= date| day| on|$)|check-in|check (?:me|us|him|her|them) in",
    "checkout": r"check[ -]out(?= date| day| on|$)|check-out|check (?:me|us|him|her|them) out",
    "check": r"double-check",
    "create": r"set up",
    "due": r"due back",
    "loan": r"checked out(?= *(?:[.?]|$|right now|now|at the moment))",
    "status": r"(?<=an )update(?= on )|(?<=any )(?:updates?|news)(?= on )|where it stands|how far along",
    "when": r"what (?:time|day|date)(?= (?:do|does|did|is|are|was|will|my|your?|the|each|it|they|i|we)\b)",
    "expire": r"runs? out",
    "reject": r"turn down(?= (?:the )?(?:application|candidate|offer|request))|turned down"
    r"|turn (?:it|them) down(?! to)",
    "approve": r"sign(?: it| them)? off(?: on)?",
    "cancel": r"call(?: it| them)? off",
    "remove": r"take (?:it|them|that) off",
    "return": r"send (?:it |them )?back",
    "reschedule": r"push(?= (?:\S+ ){0,3}back\b)|bring(?= (?:\S+ ){0,3}forward\b)",
    "it": r"(?:that|this) one(?= *(?:[.,?!]|$|as |to |for |please))",
    "oneoff": r"one-(?:off|time)",
    "have": r"(?:(?<=\w can i )|(?<=\w can i still ))take",
    "each": r"(?:each|every) one(?= of )",
    "rollback": r"roll(?: \w+)? back",
    "handle": r"looks? after",
    "cheapest": r"least expensive|lowest price",
    "assigned": r"(?<=who is )working on",
    "with": r"under(?= (?:the name|warranty|\S+@))|whose(?= (?:\w+ ){1,2}is \S*[@\d])",
    "know": r"be (?:told|shown)|ask(?: the (?:agent|assistant))?(?= (?:how|what|when|where|whether|which|who)\b)"
    r"|(?:forgot(?:ten)?|can't (?:remember|recall)|lost track of|curious)(?= (?:wh|how))",
    "drop": r"(?:back|drop|get|opt|pull) out of|give up|get rid of|(?<=want )out of"
    r"|give(?= (?:\w+ ){1,3}up\b)|let(?= (?:\w+ ){1,3}go\b)",
    "add": r"leave(?= an? )",
    "assign": r"(?:give|hand)(?= \S*\d to )",
    "whether": r"(?:(?<=check )|(?<=know )|(?<=see )|(?<=out )|(?<=tell me ))if",
    "now": r"so far|if so|(?:right|straight) away|at once|at the moment|as soon as possible|on file"
    r"|coming up|on (?:its|their) way",
    "are": r"works?(?= (?:in|at)\b)|(?:takes?|taking|took) place",
    "vacation": r"annual leave",
    "apiece": r"per (?:person|head|guest|passenger)",
    "not": r"\w+n't|cannot",
}
_WORD = re.compile(
    "|".join(rf"(?P<{word}>\b(?:{phrase})\b)" for word, phrase in _PHRASES.items()) + r"|[^\W_]+", re.IGNORECASE
)


class Word(NamedTuple):
    text: str
    """In lower case. A phrase such as "time off" is one word."""
    start: int
    end: int


def words_in(text: str) -> list[Word]:
    return [Word(match.lastgroup or match[0].lower(), *match.span()) for match in _WORD.finditer(text)]


def content_words(text: str) -> list[str]:
    return [word.text for word in words_in(text) if word.text not in FILLERS]


@lru_cache(maxsize=8192)
def name_words(name: str) -> list[str]:
    """The words of a tool's, an argument's or a key's name."""
    spelled_out = re.sub(r"(?<= )(?:no|num|nbr)$", "number", " ".join(words_of(name)))
    return [word.text for word in words_in(spelled_out)]


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    word = re.sub(r"(?<=..)ie[sd]$", "y", word)
    word = re.sub(r"(?<=..[^su])s$|(?<=..us)es$|(?<=^id)s$", "", word)
    word = re.sub(r"(?<=...[ae]n)ce$", "t", word)
    word = re.sub(r"(?<=...)(?:ing|ed|e)$", "", word)
    return re.sub(r"(?<=..)([a-z])\1$", r"\1", word)


_STEMMED_GROUPS = [frozenset(map(stem, group.split())) for group in re.split(r"[|\n]", _GROUPS)]


@lru_cache(maxsize=65536)
def alike(first: str, second: str) -> bool:
    """Whether two words are forms of one, synonyms, or a typing mistake apart."""
    stems = {stem(first), stem(second)}
    if len(stems) == 1 or any(stems <= group for group in _STEMMED_GROUPS):
        return True
    is_derived = first.startswith(second) or second.startswith(first)  # A manager is not whom one manages.
    return (
        not is_derived
        and first[:2] == second[:2]
        and min(len(first), len(second)) > 5
        and fuzz.ratio(first, second) > 90
    )


def stands_for(short: str, word: str) -> bool:
    """As `opp` does for `opportunity`. But a `car` is no `card`."""
    return len(short) in (3, 4) and len(word) >= len(short) + 4 and word.startswith(short)


def is_plural(word: str) -> bool:
    return word.endswith("s") and stem(word) != word and word not in FILLERS


def among(word: str, others: Iterable[str]) -> bool:
    return any(alike(word, other) for other in others)


def is_action(word: str) -> bool:
    """Whether this word, as a verb, changes something."""
    return word in _EVERYDAY_ACTIONS or guess_effect(f"{word}_it").effect == "write"
