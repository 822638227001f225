"""Text and figures as a person would write them."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from operator import eq

# Control characters, lone surrogates, and the marks that would reverse the text around them.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def shortened(text: str, limit: int = 60) -> str:
    """Text on one line, without control characters, and cut to `limit` characters."""
    head = one_line(text[: 4 * limit])
    is_whole = len(head) <= limit and len(text) <= 4 * limit
    return head if is_whole else f"{head[: limit - 1]}\N{HORIZONTAL ELLIPSIS}"


def one_line(text: str) -> str:
    """Text on one line and without control characters, however long."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def in_quotes(*texts: str) -> str:
    """Values as a rule has them.

    >>> print(in_quotes("DSL"), in_quotes("a", "b"))
    "DSL" ("a", "b")
    """
    listed = ", ".join(json.dumps(one_line(text), ensure_ascii=False) for text in texts)
    return f"({listed})" if len(texts) > 1 else listed


def told_apart(names: Sequence[str], limit: int) -> list[str]:
    """Shorten different names so that no two look the same: those that would, show where they part.

    >>> told_apart(["Moved here from another country in 1999", "Moved here from another country since"], 30)
    ['Moved here f…r country in 1999', 'Moved here f…r country since']
    """
    alike, found, head = defaultdict(list), {}, 4 * limit // 9
    for name in names:
        alike[shortened(name, limit)].append(name)
    for short, group in alike.items():
        shared, texts = sum(takewhile(bool, map(eq, min(group), max(group)))), [short] * len(group)
        if len(group) > 1 and shared >= limit - 1:
            texts = [shortened(name, head) + shortened(name[shared - 10 :], limit - head) for name in group]
        for turn, (name, text) in enumerate(zip(group, texts, strict=True), 1):
            found[name] = text if len(set(texts)) == len(texts) else f"{text} ({turn})"
    return [found[name] for name in names]


def percent(share: float) -> str:
    """A share that is called 0% or 100% only if it is.

    >>> [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)]
    ['0%', '<1%', '50%', '>99%', '100%']
    """
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def span(first: str, last: str) -> str:
    """A range, or one value if its ends are the same."""
    return first if first == last else f"{first} to {last}"
