"""Tell identifiers and free text from features."""

import re
from typing import Literal

import numpy as np

from .words import name_key

Role = Literal["feature", "code", "identifier", "counter", "repeated identifier", "unique words", "text"]

#: Things that tend to have several rows each, and of which a model will meet new ones.
_ENTITY = (
    "subject|subj|patient|participant|person|individual|customer|cust|client|user|member|account|household"
    "|student|employee|respondent|speaker|donor|driver|player|device|session|animal"
)
#: Things that come in a fixed set, so that their number is a category.
_KIND = "type|category|class|status|source|level|method|reason|gender|disposition"
_RECORD = "row|record|case|order|event|sample|item|product|passenger|transaction|loan|movie|store|serial|sr|s"
_ID = r"id|uuid|guid|key|#|no|nr|nbr|num|number|code|name"
_ENTITY_ID = re.compile(rf"(.* )?({_ENTITY}) ?({_ID})|id ?({_ENTITY})|mrn|(r|pt|pat|u?subj) ?id")
_KIND_ID = re.compile(rf".*({_KIND}) ?id")
_OTHER_ID = re.compile(
    rf"(.* )?(id|uuid|guid|identifier)|id .*|[pu]id|(.* )?({_RECORD}) ?(id|key|#|no|nr|num|number)"
    r"|sample code number"
)
_INDEX = re.compile(r"unnamed 0( \d)?|index|idx|row ?(names?)?|#|level 0|index level 0")
_POSTCODE = re.compile(r"(.* )?(zip|zip ?code|post ?code|postal ?code|plz)")
_CALENDAR = "year|yr|fy|vintage|quarter|month|week|day|doy|hour|minute"
_AMOUNT = "age|time|size|dose|height|weight|length|distance|temp|temperature|speed|price|score|experience"
_MEASURE = re.compile(rf"(.* )?(x\d*|t)|(.* )?({_CALENDAR}|{_AMOUNT})s?( .*)?")
#: Values such as W01, E11 and A150 under these names are kinds of things, which new rows share.
_CODED = re.compile(
    rf"(.* )?({_KIND}|{_CALENDAR}|sku|product|item|model|diagnosis|icd\d*|dx|grade|route|region)( code)?"
)
#: These name a person, or as often a school subject, a kind of phone or a species.
_EITHER = re.compile("(subject|device|animal) name")

#: Ways to name or reach a person. With many values they repeat only because the person does.
_CONTACT = re.compile(
    r"((full|user|nick) ?)?name|(.* )?(e ?mail( address)?|(tele)?phone( number)?|login|ssn|iban|ip address)"
)
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+")

#: A column with an identifier's name and no more values than this is a category: five stores, say.
_FEW = 20


def _tokens(name: str) -> str:
    """`customerID` and `Customer_Id` both become `customer id`."""
    return " ".join(re.findall(r"[^\W_]+|#", name_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


def names_entities(name: str) -> bool:
    """Whether the name is that of an identifier of people, or of other things with several rows each."""
    tokens = _tokens(name)
    return tokens == "id" or bool(_ENTITY_ID.fullmatch(tokens) or re.fullmatch(_ENTITY, tokens))


def names_measure(name: str) -> bool:
    """Whether the name is that of an amount, or of a part of a date."""
    return bool(_MEASURE.fullmatch(_tokens(name)))


def role_of_numbers(name: str, values: np.ndarray) -> Role:
    """The role of a column of numbers, from the training file."""
    if (values[:64] % 1 > 0).any():
        return "feature"
    tokens = _tokens(name)
    if _POSTCODE.fullmatch(tokens):
        return "code"
    if any(form.fullmatch(tokens) for form in (_ENTITY_ID, _OTHER_ID, _INDEX, re.compile(_ENTITY))):
        present = values[~np.isnan(values)]
        if (present % 1 == 0).all() and (
            role := _by_name(tokens, len(np.unique(present)), len(present), True)
        ):
            return role
    if len(values) < 20 or names_measure(name) or len(np.unique(values[:64])) < len(values[:64]):
        return "feature"
    # A counter: every whole number of a range once, in any order, or in order with a few gaps.
    span, steps = values.max() - values.min() + 1, np.diff(values)
    if span <= 2 * len(values) and (steps % 1 == 0).all():
        in_order = (steps > 0).all() or (steps < 0).all()
        if in_order or span == len(values) == len(np.unique(values)):
            return "counter"
    return "feature"


def role_of_words(name: str, levels: list[str], rows: int) -> Role:
    """The role of a column with these distinct words in so many filled cells of the training file."""
    sample = levels[:: len(levels) // 500 + 1]
    if len(levels) > max(_FEW, rows / 10) and _are_sentences(sample):
        return "text"
    numbered = all(re.search(r"\d", level) for level in sample)
    if role := _by_name(_tokens(name), len(levels), rows, numbered):
        return role
    if (len(levels) > _FEW and len(levels) > rows / 2) or len(levels) == rows >= 8:
        return "unique words"
    if len(levels) > _FEW and _CONTACT.fullmatch(_tokens(name)):
        return "repeated identifier"
    if len(levels) >= 3 and all(map(_ADDRESS.fullmatch, sample)):
        return "repeated identifier"
    serial = all(re.fullmatch(r"[^\W\d]+[-_ ]?\d{2,}|[0-9a-f-]{16,}", level, re.I) for level in sample)
    if (
        serial
        and not _CODED.fullmatch(_tokens(name))
        and len(levels) > _FEW
        and len({re.sub(r"[\da-f]", "", level.lower()) for level in sample}) == 1
    ):
        return "repeated identifier"
    return "feature"


def _are_sentences(texts: list[str]) -> bool:
    """Many words, or a few that are mostly in small letters, as those of names and addresses are not."""
    words = [word for text in texts for word in text.split()]
    small = np.mean([word[0].isalpha() and not word[0].isupper() for word in words])
    return len(words) / len(texts) >= (3.5 if small >= 0.5 else 8)


def _by_name(tokens: str, distinct: int, rows: int, numbered: bool) -> Role | None:
    unique = distinct >= 0.98 * rows
    if _INDEX.fullmatch(tokens):
        return "identifier" if distinct > rows / 2 or tokens.startswith("unnamed") else None
    if _KIND_ID.fullmatch(tokens) and not unique:
        return "code"
    if _EITHER.fullmatch(tokens):
        tokens = tokens.removesuffix(" name")
    if _ENTITY_ID.fullmatch(tokens) or tokens == "id":
        least = 3
    elif _OTHER_ID.fullmatch(tokens):
        least = _FEW + 1
    elif re.fullmatch(_ENTITY, tokens) and (distinct > _FEW or (numbered and distinct >= 5)):
        least = 5  # But `subject` may be maths or history, and `member` 0 or 1.
    else:
        return None
    return "identifier" if unique else "repeated identifier" if distinct >= least else "code"
