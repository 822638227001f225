"""The common English answer scales, and the order that numbered or banded answers show by themselves."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from formicary._columns.codes import is_code_like
from formicary._files.cells import STAND_INS

_NO_ANSWER = frozenset(
    {
        *("don't know", "don\u2019t know", "dont know", "do not know", "i don't know", "unknown"),
        *("not sure", "unsure", "no opinion", "no answer", "not applicable", "does not apply"),
        *("prefer not to say", "prefer not to answer", "refused", "na", "cannot say", "can't say"),
        *("declined", "decline to answer", "declined to answer", "prefer not to disclose", "rather not say"),
        *("skipped", "not asked", "inapplicable", "not ascertained", "dk", "weiß nicht", "ne sait pas"),
        *("no sabe", "no contesta", "ns/nc", "não sabe", "non so", "weet niet", "nsp", "sans avis", "ref"),
        *(f".{letter}" for letter in "abcdnr"),  # Stata's and SAS's
    }
)

_MISSING = ("missing", "missing data")
# Among categories these are what became of a call, a campaign or a treatment.
_OUTCOMES = ("no answer", "not answered", "unanswered", "no response", "no value")

# In a scale, commas part the steps, lowest first, and bars part the ways to say one step. Shades that are
# parted by < are one step too, unless a column has more than one of them.
_ONE_WAY = (
    "never, almost never<hardly ever<very rarely, rarely<seldom, occasionally, sometimes,"
    " about half the time, often<frequently, usually<most of the time, very often<very frequently,"
    " almost always, always",
    "never, rarely<less often, yearly|annually|once a year, quarterly, monthly|once a month,"
    " fortnightly|every two weeks, weekly|once a week, a few times a week<several times a week,"
    " daily|every day|once a day, several times a day, hourly",
    "terrible<awful, very bad<very poor, bad<poor, below average, fair, neutral<average<acceptable<ok|okay,"
    " above average, good, very good, excellent, outstanding",
    "none, very low, low, normal<average<medium|med|mid|middle<moderate, high, very high, urgent<critical",
    "none, minimal, minor<mild, moderate, major<severe, very severe<extreme<critical",
    "none|not at all, very little, a little, some|somewhat<a moderate amount, quite a bit, a lot,"
    " very much<a great deal",
    "tiny<extra small|very small|x small, small, medium|med, large|big, extra large|very large|x large<huge",
    "xxs|2xs, xs, s, m, l, xl, xxl|2xl, xxxl|3xl",
    "none, novice, beginner<basic, intermediate, advanced, expert",
    "definitely not|definitely no, probably not|probably no, might or might not<maybe<possibly,"
    " probably|probably yes, definitely|definitely yes",
    "far below average, below average, average, above average, far above average",
)
_OPPOSITES = (
    "disagree agree, dissatisfied satisfied, unsatisfied satisfied, unlikely likely, unimportant important,"
    " difficult easy, unhappy happy, negative positive, uncomfortable comfortable, oppose support,"
    " disapprove approve, worse better, dislike like, inaccurate accurate, unhelpful helpful"
)
_TWO_WAY = (
    "completely -|totally -<extremely -, strongly -|- strongly<very -|much -, -<mostly -,"
    " fairly -<moderately -<somewhat -|- somewhat<tend to -, a little -|- a little<slightly -"
)
_MIDDLE = "neutral|undecided|neither|about the same|the same|neither {0} nor {1}|neither {1} nor {0}"
_DEGREES = (
    "not at all -|not - at all<not -, not very -<not so -<not too -, slightly -<a little -, neutral,"
    " somewhat -, moderately -<fairly -, -<quite -, very -, extremely -"
)
_BARE_DEGREES = (
    "not at all, not very<not so<not too, slightly<a little, neutral, somewhat, moderately<fairly, quite,"
    " very, extremely"
)
_NUMBERED = re.compile(r"\(?([-+]?\d{1,2})(?:\)| ?[-\u2013=:.] | ?= ?| \(|-(?=[^\W\d]{3})) ?[^\W\d].*")
# These are numbered answers only if their words are a scale: "2 dogs" is none.
_LOOSELY_NUMBERED = re.compile(r"\D*?((?:(?<!\w)[-+])?\d{1,2})\D*")
_CODED = re.compile(r"\(?(-?\d{1,5})(?:(?:\)| ?[-\u2013=:.] | ?= ?| \() ?[^\W\d].*)?")
_AMOUNT = r"[$€£]?(\d[\d,]*(?:\.\d+)?) ?((?!(?:to|or|and|plus)\b)[a-z]+\b|)%?"
_BAND = re.compile(rf"{_AMOUNT} ?(?:-|\u2013|to) ?{_AMOUNT}\D*")
_BELOW = re.compile(
    rf"(?:<=?|≤|under|below|less than|up to) ?{_AMOUNT}\D*"
    rf"|{_AMOUNT}\D*(?:or|and) (?:less|fewer|under|younger)"
)
_ABOVE = re.compile(
    rf"(?:>=?|≥|over|above|more than) ?{_AMOUNT}\D*|{_AMOUNT}\D*(?:\+|more|over|older|above)\D*"
)
_INTERVAL = re.compile(r"[(\[](-?(?:\d+\.?\d*|inf))(), ?(-?(?:\d+\.?\d*|inf))()[)\]]")
_SINGLE = re.compile(r"(\d{1,3})()")
_PERIOD = re.compile(r"(?:\b(?:an?|per|each|every) |/ ?)(hour|day|week|month|year)")
_MULTIPLES = {"k": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
_MINUTES = {"min": 1, "minute": 1, "hr": 60, "hour": 60, "day": 1440, "week": 10_080}
_MINUTES |= {"month": 43_800, "yr": 525_600, "year": 525_600}


def is_no_answer(key: str) -> bool:
    """Whether it declines to answer, with or without a code.

    >>> [is_no_answer(key) for key in ("99 - refused", "don't know / not sure", "not sure at all")]
    [True, True, False]
    """
    parts = re.split(r" ?/ ?| or ", _wording(_label(key)).replace("n/a", "na"))
    return (
        key in STAND_INS
        or key in _NO_ANSWER
        or all(part in _NO_ANSWER or part in STAND_INS or part in _MISSING for part in parts)
    )


def is_stand_in(key: str) -> bool:
    """Whether it says that nothing was given. "Don't know" says more, and may be a category.

    >>> [is_stand_in(key) for key in ("not provided", "[deleted]", "99 - missing", "deleted", "don't know")]
    [True, True, True, False, False]
    """
    label = _label(key)
    return (key in STAND_INS or label in STAND_INS or label in _MISSING) and label not in _OUTCOMES


def has_code(key: str) -> bool:
    """Whether it is, or begins with, a number like 99 or -9."""
    number = _CODED.fullmatch(key)
    return number is not None and is_code_like(float(number[1]))


def known_scale(keys: Sequence[str]) -> dict[str, float] | None:
    """Return the rank of each answer of the scale that holds all these, if one does.

    The steps in use get 1, 2, 3, as a survey would code them. The others lie between, for new rows.

    >>> ranks = known_scale(["agree", "neutral", "disagree", "strongly agree", "don't know"])
    >>> [ranks[key] for key in ("strongly disagree", "neutral", "agree", "strongly agree")]
    [1.0, 3.0, 4.0, 5.0]
    """
    given = {key for key in keys if not is_no_answer(key)}
    given -= _far_codes(given)
    return (_worded(given) or _numbered(given) or _banded(given)) if len(given) > 1 else None


def _far_codes(given: set[str]) -> set[str]:
    """The answers whose numbers look like codes, and are no step beyond those of the others."""
    numbers = {key: float(match[1]) for key in given if (match := _CODED.fullmatch(key))}
    coded = {key for key in numbers if has_code(key) and abs(numbers[key]) >= 7}
    steps = [number for key, number in numbers.items() if key not in coded] or [0]
    low, high = min(steps), max(steps)
    for number in sorted((numbers[key] for key in coded), key=abs):  # 7, 8 and 9 may go on from 6.
        low, high = number if number == low - 1 else low, number if number == high + 1 else high
    return {key for key in coded if not low <= numbers[key] <= high}


def _wording(key: str) -> str:
    """One spelling for strongly_agree and strongly agree, and for the ways to say "neither ... nor"."""
    return re.sub(r"^(neither \w+)(?: or | ?/ ?)", r"\1 nor ", re.sub(r"\b-\b|_", " ", key))


def _label(key: str) -> str:
    """An answer without its number."""
    return re.sub(r"^[\W\d]+|(?<![\W\d])[\W\d]+$", "", key)


def _worded(given: set[str]) -> dict[str, float] | None:
    wordings = set(map(_wording, given))
    for scale, is_two_way in _scales(wordings):
        if not wordings <= set(re.split("[|<]", "|".join(scale))):
            continue
        steps = list(_steps(scale, is_two_way, wordings))
        places = {word: place for place, words in enumerate(steps) for word in words.split("|")}
        places |= {key: places[_wording(key)] for key in sorted(given)}
        used = {places[key] for key in given}
        used |= {len(steps) - 1 - place for place in used if is_two_way}
        ranks = np.interp(range(len(steps)), [-1, *sorted(used), len(steps)], range(len(used) + 2))
        return {word: float(ranks[place]) for word, place in places.items()}
    return None


def _scales(given: set[str]) -> Iterator[tuple[list[str], bool]]:
    yield from ((scale.split(", "), False) for scale in _ONE_WAY)
    for low, high in map(str.split, _OPPOSITES.split(", ")):
        lower, upper = (_TWO_WAY.replace("-", word).split(", ") for word in (low, high))
        upper = ["<".join(reversed(step.split("<"))) for step in reversed(upper)]
        yield [*lower, _MIDDLE.format(low, high), *upper], True
    for quality in sorted({key.removesuffix(" at all").rpartition(" ")[2] for key in given}):
        yield _DEGREES.replace("-", quality).split(", "), False
    yield _BARE_DEGREES.split(", "), False


def _steps(scale: list[str], is_two_way: bool, given: set[str]) -> Iterator[str]:
    """Part the shades of a step if several are given. The sides of a two-way scale stay alike."""
    in_use = [sum(not given.isdisjoint(shade.split("|")) for shade in step.split("<")) for step in scale]
    for step, own, opposite in zip(scale, in_use, reversed(in_use), strict=True):
        yield from step.split("<") if own > 1 or (is_two_way and opposite > 1) else [step.replace("<", "|")]


def _numbered(given: set[str]) -> dict[str, float] | None:
    """Such as "1 - Poor", "2", "3 - Good". Without a bare number or a known scale they may be mere codes."""
    numbers = {key: float(match[1]) for key in sorted(given) if (match := _LOOSELY_NUMBERED.fullmatch(key))}
    labels = {_label(key) for key in given}
    if len(numbers) == len(labels) == len(given) and _worded(labels):
        return numbers
    labelled = {key: float(match[1]) for key in sorted(given) if (match := _NUMBERED.fullmatch(key))}
    bare = {key: float(key) for key in numbers if re.fullmatch(r"[-+]?\d+", key)}
    return labelled | bare if labelled and bare and len(labelled) + len(bare) == len(given) else None


def _banded(given: set[str]) -> dict[str, float] | None:
    """Such as "under 18", "18-24" and "25+". Bands that overlap are scores or codes."""
    matches = {}
    for key in given:
        found = (form.fullmatch(key) for form in (_BAND, _BELOW, _ABOVE, _INTERVAL, _SINGLE))
        if (match := next(filter(None, found), None)) is None:
            return None
        matches[key] = match
    forms = [match.re for match in matches.values()]
    if len(set(_PERIOD.findall(" ".join(given)))) > 1:  # Twice a week is more than five times a year.
        return None
    if (_SINGLE in forms and forms.count(_BAND) < 2) or not (bands := _ends(matches)):
        return None
    in_order = sorted(bands, key=bands.__getitem__)
    ends = [end for key in in_order for end in bands[key]]
    are_wide = all(low < high or matches[key].re is _SINGLE for key, (low, high) in bands.items())
    return (
        {key: float(rank) for rank, key in enumerate(in_order, 1)}
        if are_wide and ends == sorted(ends)
        else None
    )


def _ends(matches: dict[str, re.Match[str]]) -> dict[str, tuple[float, float]]:
    """Bring the bands to one unit. There are none if their units cannot be compared."""
    parts = {key: [part for part in match.groups() if part is not None] for key, match in matches.items()}
    units = {unit.removesuffix("s") for each in parts.values() for unit in each[1::2]} - {""}
    sizes: dict[str, float] = {}
    # Without money or thousands beside it, "m" may be metres or months.
    if units & _MULTIPLES.keys() - {"m", "b"} or re.search("[$€£]", "".join(matches)):
        sizes, units = _MULTIPLES, units - _MULTIPLES.keys()
    if len(units) > 1:
        if not units <= _MINUTES.keys() or any(each[0] != "0" and not each[-1] for each in parts.values()):
            return {}
        sizes = {**sizes, **_MINUTES}
    bands = {}
    for key, each in parts.items():
        low, high = (float(number.replace(",", "")) for number in (each[0], each[-2]))
        # The 50 of 50-100k is in thousands, but not the 500 of 500-1k.
        low *= sizes.get((each[1] or each[-1] * (low < high)).removesuffix("s"), 1)
        high *= sizes.get(each[-1].removesuffix("s"), 1)
        bands[key] = (
            -np.inf if matches[key].re is _BELOW else low,
            np.inf if matches[key].re is _ABOVE else high,
        )
    return bands
