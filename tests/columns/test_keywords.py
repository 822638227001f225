import numpy as np
import pytest

from formicary._columns.texts.keywords import Vocabulary
from formicary._columns.texts.languages import language_shares
from formicary._columns.texts.terms import terms_of


def terms(texts, language):
    return terms_of(texts, [language])["term"].to_list()


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "Why doesn't my bank's top-up work in Node.js, C# or 3D?", "bank top-up work node.js c# 3d"),
        ("en", "I can order the AI website, e.g. for 12.50", "order ai website"),
        ("de", "Ich habe die Rechnung für das Paket nicht", "rechnung paket"),
        ("fr", "C\u2019est la facture de l'hiver qu'il a", "facture hiver"),
        ("tr", "İade ve fatura için", "iade fatura"),
        ("hi", "पासवर्ड और खाता नहीं है", "पासवर्ड खाता"),
        ("zh", "我的密码和发票有问题。wi-fi", "密码 发票 问题 wi-fi"),
        ("ja", "荷物とパスワードがありません", "荷物 パスワード"),
        ("th", "พัสดุและบัญชี", "พัสดุ บัญชี"),
    ],
)
def test_terms_are_whole_words_and_no_stop_words(language, text, expected):
    assert terms([text], language) == expected.split()


def test_words_that_seldom_come_apart_are_one_term():
    texts = [f"The exchange rate {each}" for each in ("rose", "fell", "is wrong", "changed", "of the card")]
    assert set(terms([*texts, "Exchange, rate"], "en")[:-2:2]) == {"exchange rate"}
    assert terms([*texts, "Exchange, rate"], "en")[-2:] == ["exchange", "rate"]
    assert set(terms(["en Côte d'Ivoire"] * 5, "fr")) == {"côte d'ivoire"}
    assert set(terms(["我的验证码"] * 5, "zh")) == {"验证码"}


@pytest.mark.parametrize(
    ("language", "forms"),
    [("en", ["charge", "charges", "charged"]), ("ru", ["посылка", "посылки", "посылку"])],
)
def test_one_form_of_a_word_is_a_keyword(language, forms):
    texts = [f"{form} {number}" for form in forms for number in range(3)] + [f"parcel {n}" for n in range(9)]
    vocabulary = Vocabulary(texts, {language: 1})
    (keyword,) = vocabulary.words[vocabulary.telling(np.arange(9))]
    assert keyword in forms


def test_a_phrase_is_not_followed_by_its_own_words():
    texts = [f"exchange rate {n}" for n in range(20)] + ["exchange", "an exchange", "rates", "the rates"]
    vocabulary = Vocabulary([*texts, "euros", "in euros"] + [f"parcel {n}" for n in range(90)], {"en": 1})
    assert vocabulary.words[vocabulary.telling(np.arange(26))].tolist() == ["exchange rate", "euros"]


def test_languages_are_judged_over_the_whole_column():
    english, german = (
        "My parcel has not arrived at our house yet",
        "Mein Paket ist leider noch nicht angekommen",
    )
    assert language_shares([english] * 3 + [german + "\x01"]) == {"en": 0.75, "de": 0.25}
    assert language_shares(["pizza", "kindergarten", "more buses", "cheaper tickets", "new trees"]) == {
        "en": 1
    }
    assert language_shares(["退款", "密码", "快递包裹"]) == {"zh": 1}
    assert language_shares(["!!", "?!"]) == {"en": 1}
