"""Number words, negation, yes and no, failure and success, question words, weekdays, months and units.

The languages are English, German, French, Spanish, Portuguese, Italian and Dutch, and all words are case-folded.
Articles that also mean "one" (ein, un, una, een) are not read as numbers. A word that means something else in another
language (due, dos, once) counts only in a text that is recognisably in its own.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

_NUMBERS = (*range(21), *range(30, 101, 10), 10**3, 10**6)
QuestionKind = Literal["when", "what day", "what time", "how many", "how much", "what"]
_QUESTION_KINDS: tuple[QuestionKind, ...] = get_args(QuestionKind)


class _Language(NamedTuple):
    """Each field is a list of words. `/` separates spellings, and `-` marks a gap."""

    numbers: str
    """The words for `_NUMBERS`."""
    negations: str
    yes: str
    no: str
    further: str
    """Words by which a question asks for more, or for something else, than what was proposed."""
    failures: str
    """Words that say that something failed or cannot be done. `+` joins two words."""
    abilities: str
    """Words that say the same after a negation: "was not able"."""
    regrets: str
    successes: str
    questions: str
    """The words for `_QUESTION_KINDS`."""
    weekdays: str
    months: str
    markers: str
    """Frequent words that tell this language from those with which it shares an ambiguous word."""
    ambiguous: str = ""


_ENGLISH = _Language(
    numbers="""zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
        seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million""",
    negations="no not never none nothing nobody without cannot neither nor",
    yes="yes yeah yep",
    no="no nope",
    further="additional any anything before else instead more or other rather",
    failures="""failed failure error unable cannot can't couldn't could+not not+found didn't+go didn't+work
        denied rejected declined unsuccessful impossible""",
    abilities="able possible",
    regrets="sorry unfortunately afraid apologize apologise apologies",
    successes="success successful successfully done completed processed confirmed sent ok",
    questions="""when what+day/what+date what+time how+many how+much
        what/which/who/whose/where/why/how/tell+me/show+me/give+me/me+know""",
    weekdays="monday tuesday wednesday thursday friday saturday sunday",
    months="january february march april may june july august september october november december",
    markers="the it you your and that this for with are have will",
)
_PORTUGUESE = _Language(
    numbers="""zero - dois/duas três quatro cinco seis sete oito nove dez onze doze treze catorze/quatorze quinze
        dezesseis/dezasseis dezessete/dezassete dezoito dezenove/dezanove vinte trinta quarenta cinquenta sessenta
        setenta oitenta noventa cem mil milhão""",
    negations="não nunca nenhum nenhuma nada sem nem",
    yes="sim",
    no="não",
    further="algo antes mais ou outra outro prefere",
    failures="erro falha falhou recusado recusada negado negada impossível não+posso não+pode",
    abilities="possível consegui conseguimos pude",
    regrets="infelizmente lamento desculpe",
    successes="sucesso feito concluído",
    questions="quando que+dia que+horas quantos/quantas quanto qual/quais/quem/onde",
    weekdays="segunda-feira terça-feira quarta-feira quinta-feira sexta-feira sábado domingo",
    months="janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    markers="não você quero uma meu minha são foi obrigado obrigada",
    ambiguous="doze sem",
)
_LANGUAGES = (
    _ENGLISH,
    _Language(
        numbers="""null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn
            sechzehn siebzehn achtzehn neunzehn zwanzig dreissig vierzig fünfzig sechzig siebzig achtzig neunzig hundert
            tausend million/millionen""",
        negations="nicht nichts kein keine keinen keinem keiner nie niemals ohne",
        yes="ja",
        no="nein",
        further="andere bevor lieber noch oder sonst weitere",
        failures="fehler fehlgeschlagen abgelehnt verweigert unmöglich",
        abilities="möglich konnte konnten",
        regrets="leider leid bedauerlicherweise",
        successes="erfolg erfolgreich erledigt",
        questions="""wann welchem+tag viel+uhr wie+viele wie+viel/wieviel
            sag+mir/nenne+mir/welche/welchem/welchen/welcher/welches/wer/wo/warum/wie""",
        weekdays="montag dienstag mittwoch donnerstag freitag samstag/sonnabend sonntag",
        months="januar februar märz april mai juni juli august september oktober november dezember",
        markers="ich und der das ist für bitte nicht",
        ambiguous="null elf",
    ),
    _Language(
        numbers="""zéro - deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize - - -
            vingt trente quarante cinquante soixante - - - cent mille million/millions""",
        negations="pas rien jamais aucun aucune sans",
        yes="oui",
        no="non",
        further="autre autres avant ou plutôt",
        failures="erreur échec échoué refusé refusée impossible introuvable peux+pas peut+pas",
        abilities="possible pu",
        regrets="malheureusement désolé désolée regrette",
        successes="succès effectué",
        questions="""quand quel+jour/quelle+date quelle+heure combien+de combien
            dis+moi/dites+moi/quel/quelle/quels/quelles/où/pourquoi/comment""",
        weekdays="lundi mardi mercredi jeudi vendredi samedi dimanche",
        months="janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        markers="je les et est pour vous votre vos avec une ne n",
        ambiguous="sept neuf seize cent pas sans",
    ),
    _Language(
        numbers="""cero - dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciséis
            diecisiete dieciocho diecinueve veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa cien mil
            millón/millones""",
        negations="no nunca nada ningún ninguna ninguno sin",
        yes="sí",
        no="no",
        further="algo antes más otra otro prefiere",
        failures="error fallo falló rechazado rechazada denegado denegada imposible no+puedo no+puede",
        abilities="posible podido pude pudo",
        regrets="lamentablemente lamento siento",
        successes="éxito hecho listo",
        questions="cuándo qué+día qué+hora cuántos/cuántas cuánto dime/dígame/qué/cuál/cuáles/quién/dónde/cómo",
        weekdays="lunes martes miércoles jueves viernes sábado domingo",
        months="enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        markers="el los las y con quiero necesito gracias hola del días tiene tienes usted",
        ambiguous="dos once doce quince sin",
    ),
    _PORTUGUESE,
    _Language(
        numbers="""zero - due tre quattro cinque sei sette otto nove dieci undici dodici tredici quattordici quindici
            sedici diciassette diciotto diciannove venti trenta quaranta cinquanta sessanta settanta ottanta novanta
            cento mille milione/milioni""",
        negations="non mai niente nulla nessun nessuno nessuna senza",
        yes="sì",
        no="no",
        further="altra altri altro oppure preferisce prima",
        failures="errore fallito rifiutato rifiutata negato impossibile non+posso non+può",
        abilities="possibile potuto riuscito riuscita",
        regrets="purtroppo dispiace spiacente",
        successes="successo fatto",
        questions="quando che+giorno che+ora quanti/quante quanto dimmi/quale/quali/chi/dove/perché",
        weekdays="lunedì martedì mercoledì giovedì venerdì sabato domenica",
        months="gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
        markers="il di che è gli sono vorrei voglio grazie favore",
        ambiguous="due sei otto venti cento non mai",
    ),
    _Language(
        numbers="""nul één twee drie vier vijf zes zeven acht negen tien elf twaalf dertien veertien vijftien zestien
            zeventien achttien negentien twintig dertig veertig vijftig zestig zeventig tachtig negentig honderd duizend
            miljoen""",
        negations="niet niets geen nooit zonder",
        yes="ja",
        no="nee",
        further="andere liever nog voordat",
        failures="fout mislukt geweigerd onmogelijk",
        abilities="mogelijk kon gelukt",
        regrets="helaas sorry spijt",
        successes="succesvol gelukt",
        questions="wanneer welke+dag hoe+laat hoeveel hoeveel wat/welk/welke/wie/waar/waarom/hoe",
        weekdays="maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
        months="januari februari maart april mei juni juli augustus september oktober november december",
        markers="ik het een voor graag niet",
        ambiguous="nul elf",
    ),
)


def _number_entries(words: str, numbers: Sequence[int]) -> dict[str, int]:
    entries = zip(words.split(), numbers, strict=True)
    return {word: number for entry, number in entries if entry != "-" for word in entry.split("/")}


MONTHS = tuple(_ENGLISH.months.split())
"""The English names, January first."""
MONTH_NUMBERS = {word: n for one in _LANGUAGES for word, n in _number_entries(one.months, range(1, 13)).items()}
WEEKDAY_NUMBERS = {word: n for one in _LANGUAGES for word, n in _number_entries(one.weekdays, range(7)).items()}
"""Monday is 0."""
YES = frozenset(word for one in _LANGUAGES for word in one.yes.split()) | {"はい", "是的", "네", "да", "evet", "tak"}
NO = frozenset(word for one in _LANGUAGES for word in one.no.split()) | {
    "いいえ",
    "不是",
    "아니요",
    "нет",
    "hayır",
    "nie",
}
ASSENTS = YES | {"ahead", "confirm", "confirmed", "ok", "okay", "proceed"}
PAUSES = frozenset("wait stop warte warten halt attends attendez espera espere aspetta wacht".split())
"""What a user says in place of a no, to hold an action back."""
FURTHER = frozenset(word for one in _LANGUAGES for word in one.further.split())
FAILURES = frozenset(word.replace("+", " ") for one in _LANGUAGES for word in one.failures.split())
ABILITIES = frozenset(word for one in _LANGUAGES for word in one.abilities.split())
REGRETS = frozenset(word for one in _LANGUAGES for word in one.regrets.split())
APOLOGY_LINKS = frozenset("for für pour por per pela pelo voor".split())
"""Words that make a regret mere politeness when they follow it: "sorry for the wait"."""
SUCCESSES = frozenset(word for one in _LANGUAGES for word in one.successes.split())
OBSTACLES = frozenset(
    """already exceeded exceeds forbidden insufficient invalid locked missing must only required sorry timed timeout too
    unauthorised unauthorized unavailable unknown unsupported ungültig invalide inválido ongeldig""".split()
)
"""Words with which a tool gives the reason for a refusal in place of a result."""
ABSENCES = frozenset("empty incorrect invalid missing unavailable unknown zero".split())
"""Words that say without a negation that a look-up found nothing."""

_OTHER_MARKERS = frozenset(word for one in _LANGUAGES[1:] for word in one.markers.split())
ENGLISH_NUMBERS = _number_entries(_ENGLISH.numbers, _NUMBERS) | {"billion": 10**9, "trillion": 10**12}
NUMBER_WORDS = {
    word: number for one in _LANGUAGES for word, number in _number_entries(one.numbers, _NUMBERS).items()
} | ENGLISH_NUMBERS
"""Includes the ambiguous words. Use `find_numbers` to read a text."""
ORDINALS = _number_entries("first second third fourth fifth sixth seventh eighth ninth tenth", range(1, 11))
IMPLIED_COUNTS = dict.fromkeys("a an ein eine einen un une uno una um uma een".split(), 1) | {"both": 2, "dozen": 12}
"""Words from which a count follows, although they do not state it: "a seat" is one seat."""
OUT_OF = ("out of", "of", "von", "van", "sur", "su", "de", "des")
"""What links a count to its whole: "3 of 7"."""
CURRENCIES = {
    name: code
    for code, *names in (
        entry.split("/")
        for entry in """usd/$/dollar/dollars eur/€/euro/euros gbp/£ jpy/¥/yen/円 inr/₹ aud brl cad chf cny/元 czk/kč
        dkk krw/₩/원 mxn nok nzd pln/zł rub/₽ sek""".split()
    )
    for name in (code, *names)
}
CURRENCY_PATTERN = "|".join(map(re.escape, sorted(CURRENCIES, key=len, reverse=True)))
UNITS = {
    name: names[0]
    for names in (
        entry.split("/")
        for entry in """s/sec/second/seconds min/mins/minute/minutes h/hr/hrs/hour/hours day/days night/nights
        week/weeks month/months year/years ms mg g/gram/grams kg/kilo/kilos lb/lbs oz ml l mm cm m km mi/mile/miles kb
        mb gb tb""".split()
    )
    for name in names
}
"""`CURRENCIES` and `UNITS` give each spelling's usual abbreviation."""
TIME_UNITS = frozenset(name for name, unit in UNITS.items() if unit in "min h day night week month year".split())

_QUESTION_WORDS = {
    (word.replace("+", " "), kind)
    for one in _LANGUAGES
    for entry, kind in zip(one.questions.split(), _QUESTION_KINDS, strict=True)
    for word in entry.split("/")
}
_WORDS_BY_NUMBER = {number: [word for word, n in NUMBER_WORDS.items() if n == number] for number in _NUMBERS}
_LARGE_NUMBERS = [word for word, number in NUMBER_WORDS.items() if number >= 100]
_NEGATIONS = frozenset(word for one in _LANGUAGES for word in one.negations.split())
_REQUIRED_MARKERS = {
    word: {marker for one in _LANGUAGES if word in one.ambiguous.split() for marker in one.markers.split()}
    for language in _LANGUAGES
    for word in language.ambiguous.split()
}


class WrittenNumber(NamedTuple):
    """A number that `words[start:end]` spell out."""

    start: int
    end: int
    value: int


def find_numbers(words: Sequence[str]) -> Iterator[WrittenNumber]:
    """Find the numbers among a text's words. Neighbours combine, as in "twenty five" and "two hundred"."""
    vocabulary = set(words)
    end = 0
    for start, word in enumerate(words):
        if start < end or word not in NUMBER_WORDS or not _is_meant(word, vocabulary):
            continue
        parts, end = [NUMBER_WORDS[word]], start + 1
        while end < len(words) and words[end] in NUMBER_WORDS and _is_meant(words[end], vocabulary):
            if not (longer := _append_part(parts, NUMBER_WORDS[words[end]])):
                break
            parts, end = longer, end + 1
        yield WrittenNumber(start, end, sum(parts))


def list_final_words(number: Decimal) -> Sequence[str]:
    """The words with which `number` can end when it is written out: "six" for 1,786, and "hundred" for 300."""
    if not 0 <= number < 10**15 or number % 1:
        return ()
    rest = int(number) % 100
    return _WORDS_BY_NUMBER[rest if rest < 20 else rest % 10 or rest] if rest or not number else _LARGE_NUMBERS


def _append_part(parts: list[int], number: int) -> list[int] | None:
    """Extend a number's summands by its next word, or return None if that word starts another number."""
    if number >= 100 and 0 < parts[-1] < number:
        return [*(part for part in parts if part > number), number * sum(part for part in parts if part < number)]
    room = 100 if parts[-1] == 100 else parts[-1] if parts[-1] > 100 else 10 if parts[-1] >= 20 else 0
    return [*parts, number] if 0 < number < room else None


def count_negations(words: Sequence[str]) -> int:
    """Count the words such as "not" and "never". In Portuguese, "no" means "in the"."""
    vocabulary = set(words)
    negations = _NEGATIONS if vocabulary.isdisjoint(_PORTUGUESE.markers.split()) else _NEGATIONS - {"no"}
    return sum(word.endswith("n't") or (word in negations and _is_meant(word, vocabulary)) for word in words)


def find_question_kinds(words: Sequence[str]) -> set[QuestionKind]:
    """What a sentence asks for, by its question words. "what" stands for all but a time, a count and an amount."""
    pairs = {" ".join(pair) for pair in pairwise(words)}
    phrases = [(phrase, kind) for phrase, kind in _QUESTION_WORDS if phrase in pairs]
    rest = Counter(words) - Counter(word for phrase, _ in phrases for word in phrase.split())
    return {kind for _, kind in phrases} | {kind for word, kind in _QUESTION_WORDS if word in rest}


def _is_meant(word: str, vocabulary: Collection[str]) -> bool:
    return word not in _REQUIRED_MARKERS or any(marker in vocabulary for marker in _REQUIRED_MARKERS[word])


def is_english(text: str) -> bool:
    """Whether more of a text's words point to English than away from it. A name such as "The Ritz" is not enough."""
    words = set(re.findall(r"[^\W\d_]+", text.lower()))
    others = [word for word in words if word in _OTHER_MARKERS or not word.isascii()]
    return len(words.intersection(_ENGLISH.markers.split())) > len(others)


def find_word_for_yes(words: Sequence[str]) -> str:
    """The word for yes in the language of which `words` have the most, or else in English."""

    def count(one: _Language) -> int:
        known = re.split(r"[\s/]+", f"{one.markers} {one.questions} {one.negations} {one.yes} {one.no}")
        return len(set(words).intersection(known))

    return max(_LANGUAGES, key=count).yes.split()[0]
