"""Which languages some texts are in, by Google's CLD2, and which scripts have no spaces between words."""

from collections import Counter
from collections.abc import Sequence
from importlib.util import find_spec

import polars as pl

# These are the insides of character classes, for polars' regular expressions.
IDEOGRAPHS = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
UNSPACED = IDEOGRAPHS + r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_SAMPLE, _START = 2_000, 500
# In fewer bytes than these, some five words, a loanword or a name decides.
_TELLING_BYTES = 30
_ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}


def word_counts(texts: pl.Series) -> pl.Series:
    """About how many words each text has. One of Chinese or Japanese has two letters, and of Thai four.

    >>> word_counts(pl.Series(["my card is lost", "我的卡丢了吗", "北京"])).to_list()
    [4.0, 3.0, 1.0]
    """
    spaced = texts.str.count_matches(rf"[^\s{UNSPACED}]*[\w--{UNSPACED}][^\s{UNSPACED}]*")
    return (
        spaced + (texts.str.count_matches(f"[{IDEOGRAPHS}]") + texts.str.count_matches(f"[{UNSPACED}]")) / 4
    )


def language_shares(texts: Sequence[str]) -> dict[str, float]:
    """The share of the texts in each language, by its ISO 639 code, commonest first.

    Texts too short to be judged alone are judged together. Without the extra `text`, all are English.

    >>> language_shares(["Rechnung", "Lieferung verspätet", "Passwort vergessen", "Zahlung abgelehnt"])
    {'de': 1.0}
    """
    if find_spec("pycld2") is None:
        return {"en": 1.0}
    sample = _starts(texts[:: len(texts) // _SAMPLE + 1])
    codes = languages_of(sample)
    counts = Counter(filter(None, codes))
    short = [text for text, code in zip(sample, codes, strict=True) if not code]
    together = _detected(" ".join(short))
    counts.update({code: len(short) * part / sum(together.values()) for code, part in together.items()})
    return {code: count / counts.total() for code, count in counts.most_common()} or {"en": 1.0}


def languages_of(texts: Sequence[str]) -> list[str]:
    """The code of each text's language, or "" where the text does not tell."""
    found = (_detected(text) if len(text.encode()) >= _TELLING_BYTES else {} for text in _starts(texts))
    return [next(iter(each), "") for each in found]


def _starts(texts: Sequence[str]) -> list[str]:
    """CLD2 refuses control characters."""
    return pl.Series(texts, dtype=pl.String).str.head(_START).str.replace_all(r"\p{C}", " ").to_list()


def _detected(text: str) -> dict[str, int]:
    """The percentages of up to three languages, or none if the text does not tell."""
    import pycld2

    found = pycld2.detect(text, isPlainText=True)[2]
    return {_ISO_CODES.get(code, code): part for _, code, part, _ in found if code != "un" and part}


def named(codes: Sequence[str]) -> str:
    """The first few of some languages, in words.

    >>> named(["de", "zh"]), named(["he", "fr", "es", "it"])
    ('German or Chinese', 'Hebrew, French, Spanish or others')
    """
    import pycld2

    names = {_ISO_CODES.get(code, code): name.title() for name, code in reversed(pycld2.LANGUAGES)}
    names |= {"zh": "Chinese"}
    *first, last = [names.get(code, code) for code in codes[:3]] + ["others"] * (len(codes) > 3) or [""]
    return f"{', '.join(first)} or {last}" if first else last
