import numpy as np
import polars as pl
import pytest

from formicary._columns.texts.boilerplate import find_boilerplate, without_boilerplate
from formicary._columns.texts.cleaning import cleaned

SAID = "My card is lost."
EARLIER = "Your parcel has left our warehouse."


def clean(text):
    return " ".join(cleaned(pl.Series([text]))[0][0].split())


@pytest.mark.parametrize(
    "cell",
    [
        '<div dir="ltr"><p>My <b>ca</b>rd is lost.</p><br/>&nbsp;</div>',
        "<html><head><title>Mail</title><style>p {color: red}</style></head><body>My card is lost.</body>",
        "<!--[if mso]><xml>96</xml><![endif]--><![if !vml]><![odd]><p>My card is lost.<o:p></o:p></p>",
        "&lt;p&gt;My card is&amp;nbsp;lost.&lt;/p&gt;",
        "My card<br>is&#32;lost.",
        "## My **card** is [lost](https://example.com/a).![photo](a.png)",
        "[b]My card[/b] is lost. [cid:image001.png@01D9]",
        "My card is lost. https://t.example/aB3?utm_source=share&x=1",
        "@HelpDesk My card is lost. www.example.com/a bit.ly/3xY a.b@example.co.uk",
        f"{SAID}\r\n\r\nOn Mon, 3 Mar 2025 at 10:02, Desk <desk@example.com>\r\nwrote:\r\n> {EARLIER}\r\n>",
        f"{SAID} On Mar. 3, 2025, at 10:02 AM, Desk <desk@example.com> wrote: {EARLIER}",
        f"On 3/3/25 10:02, Desk wrote:\n> {EARLIER}\nMy card\n> Anything else?\nis lost.",
        f"{SAID}\n\nAm 03.03.2025 um 10:02 schrieb Desk <desk@example.com>:\n{EARLIER}",
        f"{SAID}\nLe 3 mars 2025 à 10:02, Desk a écrit :\n{EARLIER}",
        f"{SAID}\n2025年3月3日(月) 10:02 Desk <desk@example.com>:\n{EARLIER}",
        f"{SAID}\n-----Original Message-----\n{EARLIER}",
        f"{SAID}\n________\nFrom: Desk\nSent: Monday\nTo: Me\nSubject: Parcel\n\n{EARLIER}",
        f"<div>{SAID}</div><div>On 3 May, Desk wrote:</div><blockquote><p>{EARLIER}\nBye</p></blockquote>",
        f"---------- Forwarded message ---------\nFrom: Desk\nDate: 3 May\nTo: Me\n\n{SAID}",
        "From: Me\nTo: Desk\nSubject: My card\n\nis lost.",
        f"{SAID}\n-- \nPurchasing Office",
    ],
)
def test_only_what_was_said_is_left(cell):
    assert clean(cell) == SAID


@pytest.mark.parametrize(
    "cell",
    [
        "Why is a <div> in a List<String> wider if a < b and c > d?",
        "R&D at AT&T, see a=1&copy=2; C# or F# in ASP.NET/MVC, 24/7",
        "On 3 May I wrote to you: nothing came",
        "Error at 2025-03-03 10:02:\nthe disk is full",
        "Name: Desk\nEmail: none\nMessage: the disk is full",
        ">5 years and no refund",
        "It is slow -- very slow -- and items[i] fails",
    ],
)
def test_what_only_looks_like_markup_or_a_quote_stays(cell):
    assert clean(cell) == " ".join(cell.split())


def test_tags_that_never_end_are_text():
    assert clean("<p>if a <b then</p>" + " <c" * 3_000) == "if a <b then" + " <c" * 3_000


def test_a_link_ends_where_a_script_without_spaces_goes_on():
    assert clean("请看https://example.com/a这个页面") == "请看 这个页面"


WORDS = [
    "refund invoice payment charged billing receipt credit money",
    "password login account locked reset username verification access",
    "parcel delivery courier shipping tracking package warehouse postage",
]
rng = np.random.default_rng(0)
Y = rng.integers(0, 3, 240)
BODIES = ["The {} and {} need a {} {}.".format(*rng.choice(WORDS[y].split(), 4, replace=False)) for y in Y]


def without_what_recurs(texts):
    texts = pl.Series(texts)
    return without_boilerplate(texts, find_boilerplate(texts)).to_list()


def letters(count):
    return "".join(rng.choice(list("abcdefghijklmnop"), count))


@pytest.mark.parametrize(
    "forms",
    [
        ["{}\n\nKind regards\n{name}\nThis mail is private. If it is not yours, delete it.", "{}"],
        ["{} Sent from my phone", "{} Think of the forests | Follow us for news", "{}"],
        ["CAUTION: This mail came from outside. Do not open its links.\n{}", "[EXTERNAL] {}", "{}"],
        ["Hello,\n{}\nYour ticket is number {number}."],
        ["{}\n本邮件含有保密信息。请勿转发。", "{}"],
    ],
)
def test_signatures_and_banners_go(forms):
    texts = [
        rng.choice(forms).format(body, name=f"{letters(5)} {letters(7)}", number=number)
        for number, body in enumerate(BODIES)
    ]
    assert without_what_recurs(texts) == BODIES


def test_a_signature_goes_though_its_sender_keeps_to_one_topic():
    assert (
        without_what_recurs([f"{b}\nThe {WORDS[y].split()[0]} desk" for b, y in zip(BODIES, Y, strict=True)])
        == BODIES
    )


SUBJECTS = ["I want my money back.", "I cannot sign in at all.", "My order has not come."]


@pytest.mark.parametrize(
    "form",
    [
        "{subject} {body}",
        "{body} {subject}",
        "{subject}\n{name}",
        "{name}\n{subject}",
        "{subject} I am {name} of it.",
    ],
)
def test_a_sentence_that_recurs_stays_if_it_is_the_message(form):
    texts = [
        form.format(subject=SUBJECTS[y], body=body, name=f"{letters(5)} {letters(7)}")
        for y, body in zip(Y, BODIES, strict=True)
    ]
    assert without_what_recurs(texts) == texts
