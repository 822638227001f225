"""Fonts for the letters that matplotlib's own lacks, such as Chinese or Thai, from those on the machine."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.text import Text

_NO_FONT = "(no font is installed for this script)"


def fit_fonts(texts: Iterable[Text]) -> None:
    """Give each text the further fonts that it needs. Letters that no font has are left out, not boxed."""
    for text in texts:
        if (words := text.get_text()).isascii():
            continue
        visible = {each for each in words if unicodedata.category(each)[0] not in "CZ"}
        lacking = _lacking(font_manager.findfont(text.get_fontproperties()), visible)
        for letter in sorted(lacking):
            if letter in lacking and (found := _font_with(letter)):
                text.set_fontfamily([*text.get_fontfamily(), found.name])
                text.set_fontweight(found.weight)  # Many such fonts have no bold.
                lacking = _lacking(found.fname, lacking)
        if lacking:
            text.set_text(_without(words, lacking))


def _without(words: str, letters: set[str]) -> str:
    rest, n_lost = re.subn(f"[{re.escape(''.join(letters))}]+", "\N{HORIZONTAL ELLIPSIS}", words)
    return rest if len(re.findall(r"\w+", rest)) >= n_lost else _NO_FONT


def _lacking(path: str, letters: Iterable[str]) -> set[str]:
    font = font_manager.get_font(path)
    return {each for each in letters if not font.get_char_index(ord(each))}


@cache
def _font_with(letter: str) -> font_manager.FontEntry | None:
    for entry in _installed():
        with suppress(OSError, RuntimeError):  # It was removed, or is damaged.
            if not _lacking(entry.fname, letter):
                return entry
    return None


@cache
def _installed() -> list[font_manager.FontEntry]:
    """Upright fonts, the plainest first. Matplotlib's own list lacks those installed since its first run."""
    manager = font_manager.fontManager
    for path in sorted(set(font_manager.findSystemFonts()) - {each.fname for each in manager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):  # Such as a font of coloured bitmaps.
            manager.addfont(path)
    # A "last resort" has a box for every letter.
    fonts = [e for e in manager.ttflist if e.style == "normal" and not re.search("(?i)last ?resort", e.name)]
    return sorted(fonts, key=lambda each: (each.weight != 400, "sans" not in each.name.lower(), each.name))
