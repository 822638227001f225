"""Texts without their markup, quoted replies and links, which tell how a text came and not what it says.

A saved model places rows by these rules. So a change to them must leave the present ones to such a model.
"""

import html
import re
from collections.abc import Callable
from html.parser import HTMLParser

import polars as pl

from formicary._columns.texts.languages import UNSPACED

# A question may name a <div> or a List<String>. Only an end tag, or one that needs none, is taken for markup.
_TAGS = r"(?i)(?:<|&lt;)(?:/[a-z][\w:]*|br ?/?|p|(?:img|a|div|span|p|font|html) [^<>]*=[^<>]*)(?:>|&gt;)"
_ENTITY = r"&(?:[a-zA-Z]{2,8}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
_UNSEEN = {"script", "style", "title"}
_INLINE = {"a", "b", "code", "em", "font", "i", "small", "span", "strong", "sub", "sup", "u"}
# Markdown's images, links, emphasis and headings, and BBCode. The groups are what they show.
_LIGHT_MARKUP = (
    r"!\[[^\]\n]*\]\([^)\n]*\)|\[([^\]\n]*)\]\((?:https?:|mailto:|/)[^)\n]*\)|\*\*([^*\n]+)\*\*|```\w*"
    r"|(?m:^#{1,6} )|\[[biu]\]([^\[\n]*)\[/[biu]\]"
    r"|(?i:\[/?(?:url|img|color|size|font|quote|code)(?:=[^\]\n]*)?\])|\[(?:cid|image):[^\]\n]*\]"
)

_OPENING = r"\b(?:On|Am|Le|El|Il|Op|Em|Den|W dniu) [^\n.!?]{0,20}(?:\.[^\n.!?]{0,8}){0,2}[0-9](?s:.){0,140}?"
_WROTE = (
    r"(?:wrote|a écrit ?|escribió|ha scritto|escreveu|napisał\S*?|(?:schrieb|schreef|skrev)[^\n:]{0,90}):"
)
# In any language, such a line has a date and then an address, and ends with a colon.
_WHO_WROTE = (
    rf"(?:{_OPENING}{_WROTE}|\n.{{0,40}}[0-9].{{0,90}}<\S+@\S+>.{{0,20}}[:\uff1a]|\n.{{1,60}} wrote:\n)"
)
_HEADER = r"(?:From|Von|De|Da|Van|Od|Från|От|发件人|差出人) ?[:\uff1a].*\n(?:[\pL -]{1,16}[:\uff1a].*\n){2}"
_FORWARDED = r"(?im)^[ -]*(?:begin )?forwarded message[ :-]*\s*"
_QUOTED_LINES = rf"(?:{_WHO_WROTE}\s*)?(?m:^ *>.*\n?)+"
_EARLIER_MAIL = rf"(?:{_WHO_WROTE}|-----? ?\pL+ \pL[\pL' ]+ ?-----?|\n_*\s*{_HEADER}|\n-- ?\n)(?s:.*)"
_ROUTING = r"(?m)^(?:From|To|Cc|Date|Sent): .*|^Subject: "

_PATH = rf"(?:[^\s<>\"{UNSPACED}\u3000-\u303f\uff00-\uffef]*[a-z0-9/=_#-])?"
_LINK = (
    rf"(?i)(?:(?:https?|ftp)://|mailto:|\bwww\.|[a-z0-9.-]+\.(?:com|org|co|ly|me|be|gl|example)/){_PATH}"
    r"|[a-z0-9._+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+|(?:^|\s)@[a-z0-9_]{2,}"
)


def cleaned(cells: pl.Series) -> tuple[pl.Series, list[str]]:
    """Return the texts, still in lines, and what was left out of any. There are no nulls.

    >>> texts, left_out = cleaned(pl.Series(["<p>It&#39;s <b>lost</b></p>", "See http://a.example/b\\n> Hi"]))
    >>> texts.str.strip_chars().to_list(), left_out
    (["It's lost", 'See'], ['markup', 'quoted replies', 'links'])
    """
    texts, left_out = cells.str.replace_all(r"\r\n?", "\n"), []
    # Each step looks only at the texts that have a sign of its concern.
    steps: list[tuple[str, str, Callable[[pl.Series], pl.Series]]] = [
        ("markup", r"[<&\[`]|\*\*|# ", _without_markup),
        ("quoted replies", r"[>:\uff1a]|--", _without_quotes),
        ("links", r"[/@]|(?i:www)", lambda some: some.str.replace_all(_LINK, " ")),
    ]
    for name, sign, step in steps:
        places = texts.str.contains(sign).arg_true()
        if len(places) and not (after := step(before := texts.gather(places))).equals(before):
            texts = texts.scatter(places, after)
            left_out.append(name)
    return texts, left_out


def _without_markup(texts: pl.Series) -> pl.Series:
    shown = [
        _shown(text) if has_tags else re.sub(_ENTITY, lambda found: html.unescape(found[0]), text)
        for text, has_tags in zip(texts, texts.str.contains(_TAGS), strict=True)
    ]
    return pl.Series(shown).str.replace_all(_LIGHT_MARKUP, "${1}${2}${3}")


def _without_quotes(texts: pl.Series) -> pl.Series:
    """A text with nothing of its own keeps what it quotes. One that forwards a mail keeps that too."""
    texts = texts.str.replace_all(rf"{_FORWARDED}(?:[\pL-]{{1,16}}: .*\n)*", "\n")
    is_mail = texts.str.contains(rf"^\s*{_HEADER}")
    texts = texts.str.replace_all(_ROUTING, "").zip_with(is_mail, texts)
    own = texts.str.replace_all(_QUOTED_LINES, "\n").str.replace(_EARLIER_MAIL, "")
    return own.zip_with(own.str.contains(r"\pL"), texts)


def _shown(markup: str) -> str:
    """What a browser shows of HTML, which may have been escaped once more on its way."""
    page, markup = _Page(), markup if "<" in markup else html.unescape(markup)
    # The parser would search all the rest for the end of each tag that has none. And it gives up at a marked
    # section that it does not know, such as Outlook's.
    page.feed(re.sub(r"<(?!!--|[^<>]*>)", "&lt;", markup).replace("<![", "<!-["))
    page.close()
    return "".join(page.parts)


class _Page(HTMLParser):
    """Gathers the text. A block is a line, and a block quote is marked as in a plain mail."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._is_unseen, self._quotes = False, 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._passed(tag, 1)

    def handle_endtag(self, tag: str) -> None:
        self._passed(tag, -1)

    def _passed(self, tag: str, step: int) -> None:
        self._is_unseen = tag in _UNSEEN and step > 0
        self._quotes = max(0, self._quotes + step * (tag == "blockquote"))
        if tag not in _INLINE:
            self.parts.append("\n> " if self._quotes else "\n")

    def handle_data(self, data: str) -> None:
        if not self._is_unseen:
            self.parts.append(data.replace("\n", " ") if self._quotes else data)
