"""Which columns of free text make the clusters, in the light of the other columns, and what embeds them."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import polars as pl

from formicary._columns.features import Column, Decision, Feature
from formicary._columns.kinds.category import Category
from formicary._columns.kinds.text import Embedded, Text, is_prose
from formicary._columns.kinds.vector import Vector
from formicary._columns.texts.embedders import default_for
from formicary._columns.texts.passages import are_sentences, sampled_cells
from formicary._columns.texts.wordllama import is_installed
from formicary._columns.together import Outcomes
from formicary._columns.values import ValueReader
from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files.table import quoted, some

# More sentences than these are texts that recur, not the answers that a form offered.
_FEW_ANSWERS = 10
# Beside no more columns than these, such as a rating and a date, the text is likely what the table is about.
_FEW_COLUMNS = 3


def settle_texts(
    reader: ValueReader,
    outcomes: Outcomes,
    declared: Container[str],
    weights: Mapping[str, float],
    embedder: str | None,
    earlier: Mapping[str, Column] | None = None,
) -> set[str]:
    """Use free text if nothing else is usable, or beside vectors. Return the texts that only describe.

    `embedder` is the full name of the one that was asked for. `earlier` are the columns of a model that is
    followed, by their names in this table.
    """
    used = [each for each in outcomes.values() if isinstance(each, Feature) and weights.get(each.name, 1)]
    vectors = [each for each in used if isinstance(each, Vector)]
    spare = [each for each in outcomes.values() if isinstance(each, Decision) and each.kind in ("text", "id")]
    prose = [each for each in spare if is_prose(reader, each.name)]
    if not prose and not used:
        prose = [each for each in spare if is_prose(reader, each.name, is_alone=True)]
    if not any(isinstance(each, Text) for each in used) and (vectors or not used):
        # Sentences come before names and titles.
        chosen = [each.name for each in prose if each.kind == "text"] or [each.name for each in prose[:1]]
        chosen += [each.name for each in used if each.name not in declared and _are_texts(reader, each)]
        outcomes |= {name: Text.declared(reader, name) for name in chosen}
    elif len(used) == 1 and used[0].name not in declared and _are_texts(reader, used[0], is_alone=not prose):
        outcomes |= {used[0].name: Text.declared(reader, used[0].name)} if is_installed() else {}
    texts = [each for each in outcomes.values() if isinstance(each, Text)]
    unused = [each for each in prose if outcomes[each.name] is each and each.kind == "text"]
    outcomes |= {each.name: replace(each, note=f"{each.note} {_hint(each.name)}") for each in unused}
    if not texts and earlier is None and (len(used) <= _FEW_COLUMNS or embedder):
        for name in (each.name for each in unused if are_sentences(sampled_cells(reader, each.name))):
            reader.notes[name, "text"] = (
                f"The text in {quoted(name)} was not used: the clusters come from "
                f"{some([each.name for each in used])} alone. {_hint(name)}"
            )
    if texts:
        outcomes |= {each.name: replace(each, is_mute=True) for each in vectors}
    counting = [each for each in texts if weights.get(each.name, not vectors)]
    outcomes |= {each.name: each for each in _with_embedder(reader, counting, embedder, earlier or {})}
    return {each.name for each in texts if each not in counting}


def _are_texts(reader: ValueReader, feature: Feature, is_alone: bool = False) -> bool:
    """Whether what was read as categories had better be read as texts that recur."""
    if type(feature) is not Category or len(feature.keys) <= _FEW_ANSWERS:
        return False
    return are_sentences(pl.Series(feature.keys[:100])) or is_prose(reader, feature.name, is_alone)


def _hint(name: str) -> str:
    return (
        f"For its topics, give {option('columns', [name])}; to count it too, {option('weights', {name: 1})}."
    )


def _with_embedder(
    reader: ValueReader, texts: Sequence[Text], asked: str | None, earlier: Mapping[str, Column]
) -> list[Text]:
    """One embedder serves all the columns: the earlier model's, that asked for, or the best for them all."""
    kept = {name: column for name, column in earlier.items() if isinstance(column, Embedded)}
    name = next((column.vectors.name for column in kept.values()), asked)
    if asked not in (None, name):
        raise InputError(
            f"{option('like')} keeps the earlier model's embedder, {name}. Leave out {option('embedder')}."
        )
    if not texts:
        return []
    if name is None:
        codes = dict.fromkeys(code for each in texts for code in each.languages)
        shares = {code: fmean(each.languages.get(code, 0) for each in texts) for code in codes}
        name, warning = default_for(shares, some([each.name for each in texts]))
        if warning:
            reader.notes[texts[0].name, "language"] = warning
    remark = f"embedded by {name.removeprefix('sentence-transformers/')}"
    texts = [each.kept_as(kept[each.name], reader) if each.name in kept else each for each in texts]
    return [
        replace(each, embedder=name, remarks=(*each.remarks[:1], remark, *each.remarks[1:])) for each in texts
    ]
