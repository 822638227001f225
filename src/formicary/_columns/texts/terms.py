"""Texts cut into terms: whole words, and phrases whose words seldom come apart. Stop words are left out."""

from collections.abc import Collection, Sequence
from importlib.util import find_spec

import polars as pl

from formicary._columns.texts.languages import UNSPACED

# A word may have a hyphen or a dot inside, as top-up and node.js do. A mark between words is a token too.
_TOKEN = r"\w+(?:[-'.&]\w+)*(?:\+\+|#)?|[^\w\s]"
# A lone letter is no term, and in Japanese the words that are all in hiragana are grammar.
_NO_TERM = r"^(?:\P{L}*|\w|\p{Hiragana}+|(?:\w\.)+\w)$"
_ARTICLES = ["the", "a", "an", "my", "our", "your"]
# Two words are a phrase if they meet so often, and in so many of the uses of each.
_FEWEST_MEETINGS, _TOGETHER, _LONGEST_PHRASE = 5, 2 / 3, 3
# They are one word if, for each time that they stand apart, they are hyphenated so often.
_HYPHENATED = 0.1


def terms_of(texts: Sequence[str], languages: Collection[str]) -> pl.DataFrame:
    """Return each `term` in lower case, with the place of its `text`.

    >>> terms_of(["My top-up failed.", "Can't top up in C++", "The bill is wrong", "A bill!"], ["en"]).rows()
    [(0, 'top-up'), (0, 'failed'), (1, 'top-up'), (1, 'c++'), (2, 'bill'), (2, 'wrong'), (3, 'bill')]
    """
    tokens = _tokens(texts)
    words = _words(tokens.select(pl.col("spelling").unique()), _stop_words(languages))
    tokens = tokens.join(words, on="spelling", maintain_order="left")
    if "en" in languages:
        tokens = tokens.with_columns(pl.col("is_term") | pl.col("word").is_in(_nouns(tokens)))
    return _with_phrases(tokens)


def _words(spellings: pl.DataFrame, stop: list[str]) -> pl.DataFrame:
    """Add each spelling's `word`, which lacks the article of "l'hiver" and the ending of "bank's"."""
    spelling, word = pl.col("spelling"), pl.col("word")
    bare = spelling.str.replace(r"'s$", "")
    head, tail = (bare.str.extract(r"^(\w+)'(.+)", group) for group in (1, 2))
    words = spellings.with_columns(
        word=pl.when(head.is_in(stop) & ~spelling.is_in(stop)).then(tail).otherwise(bare)
    )
    # The dictionary takes the likes of "my" for one Chinese word, where the list has its two.
    are_two = word.str.contains(r"^\p{Han}{2}$") & word.str.head(1).is_in(stop) & word.str.tail(1).is_in(stop)
    is_stop, is_word = word.is_in(stop) | are_two, ~word.str.contains(_NO_TERM)
    return words.with_columns(is_stop=is_stop & is_word, is_term=is_word & ~is_stop)


def _stop_words(languages: Collection[str]) -> list[str]:
    """Stopwords ISO's list for English has "order", "website" and "AI", so scikit-learn's stands in."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
    from stopwordsiso import stopwords

    found = stopwords([code for code in languages if code != "en"])
    if "en" in languages:
        contractions = {word for word in stopwords("en") if "'" in word}
        verbs = {word[:-3] for word in contractions if word.endswith("n't") and len(word) > 5}
        found |= ENGLISH_STOP_WORDS | contractions | verbs
    return list(found)


def _tokens(texts: Sequence[str]) -> pl.DataFrame:
    """Each text ends in a full stop, so that no phrase runs on into the next."""
    lower = pl.Series(texts, dtype=pl.String).str.replace_many(["İ", "\u2019"], ["i", "'"]).str.to_lowercase()
    if len(places := lower.str.contains(f"[{UNSPACED}]").arg_true()) and find_spec("icu4py"):
        from icu4py.breakers import WordBreaker

        lower = lower.scatter(places, [" ".join(WordBreaker(text, "und")) for text in lower.gather(places)])
        # That parts a word at its hyphen too.
        lower = lower.scatter(places, lower.gather(places).str.replace_all(r"(\w) - (\w)", "${1}-${2}"))
    words = (lower + " .").str.extract_all(_TOKEN)
    return pl.DataFrame({"spelling": words}).with_row_index("text").explode("spelling")


def _nouns(tokens: pl.DataFrame) -> list[str]:
    """English stop words that these texts use as nouns, such as "bill": after an article, before no term."""
    is_noun = pl.col("word").shift(1).is_in(_ARTICLES) & ~pl.col("is_term").shift(-1)
    uses = (
        tokens.with_columns(is_noun=is_noun)
        .filter("is_stop")
        .group_by("word")
        .agg(share=pl.col("is_noun").mean(), count=pl.col("is_noun").sum())
    )
    return uses.filter(pl.col("share") >= 0.2, pl.col("count") > 1)["word"].to_list()


def _joints(tokens: pl.DataFrame) -> pl.DataFrame:
    """The pairs of words, `before` and `word`, that make one term, and the `joint` between them."""
    word, before, meetings = pl.col("word"), pl.col("before"), pl.col("len")
    pairs = tokens.group_by(before, word).agg(pl.len(), pl.col("is_term", "follows_term").first())
    uses = pairs.group_by(hyphenated=word).agg(n_hyphenated=meetings.sum())
    pairs = pairs.join(uses, left_on=before + "-" + word, right_on="hyphenated", how="left")
    is_bound, binds = (meetings >= _TOGETHER * meetings.sum().over(each) for each in (word, before))
    # The dictionary leaves a Chinese word's last letter by itself, if it does not know the whole.
    is_rest = word.str.contains(r"^\p{Han}$") & (is_bound | binds) & ~word.is_in(_stop_words(["zh"]))
    is_phrase = pl.col("follows_term") & ((pl.col("is_term") & is_bound & binds) | is_rest)
    is_unspaced = (before.str.tail(1) + word.str.head(1)).str.contains(f"^[{UNSPACED}]+$")
    joint = (
        pl.when(pl.col("n_hyphenated") >= _HYPHENATED * meetings)
        .then(pl.lit("-"))
        .when(is_phrase & (meetings >= _FEWEST_MEETINGS))
        .then(pl.when(is_unspaced).then(pl.lit("")).otherwise(pl.lit(" ")))
    )
    return pairs.select(before, word, joint=joint).drop_nulls()


def _with_phrases(tokens: pl.DataFrame) -> pl.DataFrame:
    """Join two words that others write with a hyphen, and those that seldom come apart."""
    word, is_term, joint = pl.col("word"), pl.col("is_term"), pl.col("joint")
    tokens = tokens.with_columns(before=word.shift(1, fill_value="."), follows_term=is_term.shift(1))
    tokens = tokens.join(_joints(tokens), on=["before", "word"], how="left", maintain_order="left")
    in_phrase = joint.is_not_null() | joint.shift(-1).is_not_null()
    tokens = tokens.with_row_index()
    piece = (joint + pl.col("spelling")).fill_null(word)
    phrases = tokens.filter(in_phrase).group_by(phrase=joint.is_null().cum_sum())
    whole = phrases.agg(pl.col("index", "text").first(), term=piece.head(_LONGEST_PHRASE).str.join(""))
    words = tokens.filter(~in_phrase & is_term).select("index", "text", term=word)
    return pl.concat([words, whole.drop("phrase")]).sort("index").drop("index")
