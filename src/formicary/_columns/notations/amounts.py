"""Amounts with a letter or word for thousands, or a currency in letters: `$1.2M` and `Rs. 12,450`."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from formicary._columns.identifiers import named_as_temperature
from formicary._files.cells import MISSING_AMONG_VALUES, tidied

# Any three capitals would take in INV 1042 and SKU 77.
_SPELT = (
    "USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|AUD|CAD|NZD|HKD|SGD|SEK|NOK|DKK|ISK|PLN|CZK|HUF|RON|BGN|RSD|RUB|UAH|TRY|"
    "BRL|MXN|ARS|CLP|COP|PEN|ZAR|NGN|KES|GHS|TZS|UGX|EGP|MAD|AED|SAR|QAR|ILS|IDR|MYR|THB|VND|PHP|KRW|TWD|PKR|"
    "BDT|LKR|NPR|KZT|XOF|XAF|KWD|BHD|OMR|JOD|TND|DZD|ETB|RWF|GEL|AZN|UZS|BYN|IRR|IQD|UYU|DOP|CRC|GTQ|"
    "dollars|euros|Euro|rupees|yen|yuan|Ksh|KSh|Dhs|Php|lei|Rs|RS|Rp|RM|Tk|Fr|S/|TL|kr|Kr|zł|Kč|"
    "Ft|R|\u0440\u0443\u0431|грн|лв|đ|円|元|원"
)
# What `read_numerals` is given in place of a currency in letters.
SIGN = "¤"
# R12 and RM101 are names, so a currency that touches its number needs a mark in that, or to be no such name.
_IN_FRONT = rf"^[-+(]?({_SPELT})(?:\.? [-(]?\d|\.\d|\d+[.,]\d)"
_TOUCHING = r"^(R[sp]|INR|USD|EUR|GBP)\d"
# Whatever letters they are, no name has its thousands parted.
_BEFORE_THOUSANDS = r"^(\pL{1,3})\.? ?\d{1,3}(?:,\d{3})+(?:\.\d\d)?$"
_RATE = r"[\dkKM]( ?/ ?\pL+\.?| (?:per|an?) \pL+| p\.?[am]\.?| pcm)$"
_BEHIND = rf"[\d\pL.] ({_SPELT})\.?\)?$|\d({_SPELT})\.?\)?$"
# Money has no three decimals, so a mark before three digits parts thousands, if it is the mark that the
# currency's users have for that. It is a full stop with the first of these, either with the second, and a
# comma with any other.
_FULL_STOPS = {"Rp", "IDR", "₫", "đ", "VND", "CLP", "COP"}
_EITHER = (
    r"(?i)€|eur.*|R\$|BRL|ARS|kr|[SND][EOK]K|zł|PLN|Kč|CZK|Ft|HUF|lei|RON|₺|TL|TRY|₽|RUB|₴|UAH|[^\0-~]{2,}"
)

_MULTIPLES = {
    **dict.fromkeys(["k", "K", "thousand", "Tsd", "rb", "ribu", "тыс", "千"], 1e3),
    **dict.fromkeys(["万", "萬", "만"], 1e4),
    **dict.fromkeys(["L", "lakh", "lakhs", "lac", "lacs"], 1e5),
    **dict.fromkeys(["m", "M", "mm", "MM", "mn", "mln", "million", "millions", "Mio", "млн"], 1e6),
    **dict.fromkeys(["jt", "juta", "mill", "millones", "milhões", "milioni", "Millionen", "百万"], 1e6),
    **dict.fromkeys(["cr", "crore", "crores"], 1e7),
    **dict.fromkeys(["亿", "億", "억"], 1e8),
    **dict.fromkeys(["b", "B", "bn", "billion", "billions", "Mrd", "Md", "Mds", "mld", "млрд"], 1e9),
    **dict.fromkeys(["T", "tn", "trillion"], 1e12),
}
_MULTIPLES |= {
    case(word): size for word, size in _MULTIPLES.items() if word[1:] for case in (str.title, str.upper)
}
# With no currency, these alone are more often units or parts of names: metres, litres, flat 3B.
_DOUBTFUL = {"m", "M", "mm", "MM", "Mm", "b", "B", "T", "L", "tn", "Tn", "cr"}
_DOUBTFUL |= {"TN", "CR", "MN", "MD", "Md", "RB", "Rb", "rb", "JT"}
_MULTIPLE = rf"(\d) ?({'|'.join(sorted(_MULTIPLES, key=len, reverse=True))})\.?\+?($|[ )\p{{Sc}}円元원])"


def usual_style(currency: str, cell: str) -> str | None:
    """The decimal mark of a doubtful amount, where its currency shows that the cell is in thousands."""
    if not pl.Series([currency]).str.contains(rf"\p{{Sc}}|^(?:{_SPELT})$")[0] or re.fullmatch(
        _EITHER, currency
    ):
        return None
    if currency in _FULL_STOPS:
        return "comma" if "." in cell else None
    return "point" if "," in cell else None


def are_amounts(cells: pl.Series, name: str) -> bool:
    """Whether tidy cells with digits are money, or have letters that can only be multiples."""
    if _currency_in(cells) or _is_most(cells.str.contains(r"\p{Sc}")):
        return True
    letters = cells.str.extract(_MULTIPLE, 2)
    noun = cells.str.extract(r" (\pL{3,})$")  # As in 950 views and 1.2M views.
    has_noun = noun.n_unique() == 1 and noun[0] is not None
    lettered = int(cells.str.contains(r"\d\pL" if has_noun else r"\d ?\pL").sum())
    if not (seen := set(letters.drop_nulls())) or letters.count() < 0.9 * lettered:
        return False
    sizes = cells.str.extract(r"(\d+)").cast(pl.Float64, strict=False)
    if seen == {"K"} and (named_as_temperature(name) or cells.str.contains(r"\d K|\d{4}K").all()):
        return False
    if "m" in seen and sizes.filter(letters == "m").to_numpy().min() >= 100:  # Races of 800m and 5k.
        return False
    # Millions show themselves beside billions, or beside smaller amounts written out.
    beside = "M" in seen and ("B" in seen or (sizes.filter(letters.is_null()) >= 100).any())
    return bool(seen - _DOUBTFUL or (beside and cells.str.contains(r"\d[.,]\d+ ?[MB]").any()))


def bare(cells: pl.Series, missing: Sequence[str]) -> tuple[pl.Series, str, str, np.ndarray]:
    """Return the cells as numerals, their usual spelt currency and rate (/month), and their multiples."""
    text = tidied(cells, MISSING_AMONG_VALUES, missing)
    filled = text.filter(text.str.contains(r"\d"))
    sample = filled.gather_every(len(filled) // 1000 + 1)
    rates = sample.str.extract(_RATE)
    rate = rates.drop_nulls().mode().sort()[0] if _is_most(rates.is_not_null()) else ""
    plain = text.str.strip_suffix(rate)
    multiples = plain.str.extract(_MULTIPLE, 2).replace_strict(
        _MULTIPLES, default=1.0, return_dtype=pl.Float64
    )
    plain = plain.str.replace(_MULTIPLE, "${1}${3}").str.replace(r"(\d) ?[,./][-\u2013=]$", "${1}")
    if currency := _currency_in(sample.str.strip_suffix(rate)):
        has_sign = _is_most(sample.str.contains(r"\p{Sc}"))  # As in $5 USD.
        sign, spelt = "" if has_sign else SIGN, pl.escape_regex(currency)
        plain = plain.str.replace(rf"^([-+(]?){spelt}\.? ?", f"${{1}}{sign}")
        plain = plain.str.replace(rf" ?{spelt}\.?(\)?)$", f"{sign}${{1}}")
    return plain.zip_with((plain != text).fill_null(False), cells), currency, rate, multiples.to_numpy()


def _is_most(flags: pl.Series) -> bool:
    return bool(2 * flags.sum() > len(flags))


def _currency_in(cells: pl.Series) -> str:
    """The currency in letters that most of the cells have, if any."""
    behind = cells.str.extract_groups(_BEHIND).struct.unnest()
    spelt = cells.str.extract(_IN_FRONT).fill_null(behind[:, 0].fill_null(behind[:, 1]))
    spelt = spelt.fill_null(cells.str.extract(_TOUCHING)).fill_null(cells.str.extract(_BEFORE_THOUSANDS))
    return spelt.drop_nulls().mode().sort()[0] if _is_most(spelt.is_not_null()) else ""
