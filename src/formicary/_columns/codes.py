"""Numbers that stand for "no answer", such as 99 among ratings or -200 among concentrations."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from formicary._columns.weights import FEW_VALUES

# Nines and their neighbours, repeated digits, small or round negatives, and the ends of 16 bits.
_SHAPE = re.compile(r"-?(?:9+[6-9]?|6{2,}|7+|8+)(?:\.9+|\.25)?|-[1-6]|-[1-9]00+|-1{3,}|-3276[78]|32767|65535")
# From here on a code is too large to be a step of a scale.
_LARGE = 66
# A code lies so many times the range of the other values away from them.
_FAR = 3
# Fewer values than these do not show where a column's true values end.
_FEWEST = 20
_MOST_CODES = 5


class Suspect(NamedTuple):
    """A value that looks like a code. It `is_plain` if its column leaves no doubt of that."""

    code: float
    is_plain: bool


def is_code_like(value: float) -> bool:
    """
    >>> [is_code_like(each) for each in (99, -999.25, 998, -200, 200, 95)]
    [True, True, True, True, False, False]
    """
    return _SHAPE.fullmatch(written(value)) is not None


def written(code: float) -> str:
    """As the user would type it. Single precision holds -999.9 only to seven digits."""
    return f"{code:.0f}" if code % 1 == 0 else f"{code:.7g}"


def suspects(ordered: np.ndarray) -> list[Suspect]:
    """Find the codes at the ends of a column's sorted values.

    >>> suspects(np.repeat([1.0, 2, 3, 4, 5, 9, 99], 10))
    [Suspect(code=99.0, is_plain=True), Suspect(code=9.0, is_plain=False)]
    """
    if not len(ordered) or not any(map(is_code_like, (min(ordered[0], 0), ordered[-1]))):
        return []
    values, counts = np.unique(ordered, return_counts=True)
    found: list[Suspect] = []
    while run := next(_runs(values, counts), None):
        is_code, is_plain = run
        found += [Suspect(code, is_plain) for code in values[is_code].tolist()]
        values, counts = values[~is_code], counts[~is_code]
    return found


def _runs(values: np.ndarray, counts: np.ndarray) -> Iterator[tuple[np.ndarray, bool]]:
    """Yield each run of values at an end that may be codes, as 98 and 99 are together, and if it is plain."""
    places = np.arange(len(values))
    for judge, order, sign in ((_low_codes, places, -1), (_high_codes, places[::-1], 1)):
        for length, place in enumerate(order[: min(_MOST_CODES, max(len(values) - 2, 0))], 1):
            if sign * values[place] <= 0 or not is_code_like(values[place]):
                break
            is_code = np.isin(places, order[:length])
            verdict = judge(values[is_code], counts[is_code].sum(), values[~is_code], counts[~is_code])
            if verdict is not None:
                # What most rows hold may mean "never" or "none", which a guess would wipe out.
                n_answers = counts[~is_code].sum()
                yield is_code, bool(verdict and n_answers >= max(_FEWEST, counts.sum() / 2))


def _low_codes(codes: np.ndarray, n_coded: int, rest: np.ndarray, counts: np.ndarray) -> bool | None:
    """True if negative codes are plain, False if they are in doubt, and None if they are values."""
    rest, has_nines = _uncoded(rest), "99" in written(codes[0])
    distance, is_signless = rest[0] - codes[-1], rest[0] >= 0
    if codes[-1] <= -_LARGE:
        if distance > _FAR * np.ptp(rest) or (is_signless and n_coded > 1):
            return n_coded > 2 or has_nines or _is_scale(rest)
        is_apart = distance > np.ptp(rest) / 2 and _is_pile(n_coded, counts)
        return False if is_apart or (is_signless and has_nines) else None
    if not is_signless or n_coded < 3:
        return None
    if codes[-1] <= -7:
        return _is_scale(rest) or _is_pile(n_coded, counts)
    # A scale may run from -2 to 2, and a count of degrees or days dip below zero.
    if rest[-1] <= -codes[0] or (rest[0] < 1 and (n_coded <= 3 * counts[:3].max() or _is_scale(rest))):
        return None
    return len(rest) > FEW_VALUES and rest[0] > 10 * max(np.median(np.diff(rest)), -codes[0])


def _high_codes(codes: np.ndarray, n_coded: int, rest: np.ndarray, counts: np.ndarray) -> bool | None:
    """Likewise for positive codes. Among a few prices such as 5, 10 and 99, the last is never plain."""
    distance = codes[0] - rest[-1]
    if codes[0] < _LARGE:
        # A scale stops short, where a count thins out.
        stops = _is_scale(rest) and codes[-1] == 9 and distance > 1 and _is_pile(counts[-1], counts)
        return False if stops and _is_pile(n_coded, counts) else None
    answers = _uncoded(rest)
    if distance > _FAR * np.ptp(answers):
        if _is_scale(answers) or (len(answers) > FEW_VALUES and n_coded > 2):
            return True
        return False if "99" in written(codes[-1]) else None
    is_apart = len(rest) > FEW_VALUES and distance > max(np.ptp(rest) / 10, 5 * np.median(np.diff(rest)))
    return False if is_apart and _is_pile(n_coded, counts) and n_coded > counts[-3:].sum() else None


def _uncoded(values: np.ndarray) -> np.ndarray:
    """Sorted values without any further codes at their top."""
    while len(values) > 2 and values[-1] >= _LARGE and is_code_like(values[-1]):
        values = values[:-1]
    return values


def _is_scale(values: np.ndarray) -> bool:
    """Whether sorted values are the steps of a rating, or a small count."""
    return (
        not (values % 1).any() and -5 <= values[0] <= 2 and values[-1] - values[0] < min(2 * len(values), 13)
    )


def _is_pile(count: int, counts: np.ndarray) -> bool:
    return bool(count >= max(3, counts.sum() / 100))
