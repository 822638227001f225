"""Which columns of free text make the clusters, in the light of the other columns."""

from collections.abc import Container, Mapping
from dataclasses import replace

from formicary._columns.embedder import is_installed
from formicary._columns.features import Decision, Feature
from formicary._columns.kinds.category import Category, are_sentences
from formicary._columns.kinds.text import Text, is_prose
from formicary._columns.kinds.vector import Vector
from formicary._columns.together import Outcomes
from formicary._columns.values import ValueReader
from formicary._files.table import quoted

# More sentences than these are texts that recur, not the answers that a form offered.
_FEW_ANSWERS = 10


def settle_texts(
    reader: ValueReader,
    outcomes: Outcomes,
    declared: Container[str],
    weights: Mapping[str, float],
    embedder: str | None,
) -> set[str]:
    """Use free text if nothing else is usable, or beside vectors. Return the texts that only describe."""
    used = [each for each in outcomes.values() if isinstance(each, Feature) and weights.get(each.name, 1)]
    vectors = [each for each in used if isinstance(each, Vector)]
    spare = [each for each in outcomes.values() if isinstance(each, Decision) and each.kind in ("text", "id")]
    prose = [each for each in spare if is_prose(reader, each.name)]
    if not any(isinstance(each, Text) for each in used) and (vectors or not used):
        # Sentences come before names and titles.
        chosen = [each.name for each in prose if each.kind == "text"] or [each.name for each in prose[:1]]
        chosen += [each.name for each in used if each.name not in declared and _are_texts(reader, each)]
        outcomes |= {name: Text.declared(reader, name) for name in chosen}
    elif len(used) == 1 and _are_texts(reader, used[0]) and used[0].name not in declared and is_installed():
        outcomes[used[0].name] = Text.declared(reader, used[0].name)
    for each in prose:
        if outcomes[each.name] is each and each.kind == "text":
            hint = f"For its topics, give --columns {quoted(each.name)}."
            outcomes[each.name] = replace(each, note=f"{each.note} {hint}")
    texts = [name for name, each in outcomes.items() if isinstance(each, Text)]
    if texts:
        outcomes |= {each.name: replace(each, is_mute=True) for each in vectors}
    return {name for name in texts if not weights.get(name, not vectors)}


def _are_texts(reader: ValueReader, feature: Feature) -> bool:
    """Whether what was read as categories had better be read as texts that recur."""
    if type(feature) is not Category or len(feature.keys) <= _FEW_ANSWERS:
        return False
    return are_sentences(feature.keys[:100]) or is_prose(reader, feature.name)
