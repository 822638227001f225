"""What cells mean in the light of the whole table: codes for no answer, and blanks that say something."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace

from formicary._columns import blanks
from formicary._columns.codes import suspects, written
from formicary._columns.features import Decision, Feature, set_aside, why_empty
from formicary._columns.kinds.number import Number
from formicary._columns.values import ValueReader
from formicary._core.options import option
from formicary._files.table import quoted, some

# By the name of the table's column. The two of a position share one feature.
Outcomes = dict[str, Feature | Decision]
# A doubtful code that so many columns share is the table's code.
_SHARED = 3


def settle_meanings(reader: ValueReader, outcomes: Outcomes, asked: Container[str]) -> None:
    """Each step sees what the one before has left missing. Only columns in use bear witness."""
    _settle_codes(reader, outcomes, asked)
    doubtful = _settle_zeros(reader, outcomes)
    _settle_inapplicable(outcomes)
    doubtful = [name for name in doubtful if not _is_apart(outcomes[name])]
    # A column or two that were set aside anyway change no cluster.
    if len(doubtful) > 2 or any(isinstance(outcomes[name], Feature) for name in doubtful):
        reader.notes[doubtful[0], "doubtful zeros"] = (
            f"In {_columns(doubtful)}, many cells are blank and none is 0. The blanks were taken as unknown. "
            "If a blank means zero, write 0 in its place."
        )


def _settle_codes(reader: ValueReader, outcomes: Outcomes, asked: Container[str]) -> None:
    """Take as missing the codes that are plain in their column, or in others. Warn of doubtful ones."""
    numbers = {name: each for name, each in outcomes.items() if type(each) is Number}
    found = {name: suspects(each.ordered) for name, each in numbers.items()}
    votes: Counter[float] = Counter()
    for code, is_plain in (suspect for each in found.values() for suspect in each):
        votes[code] += _SHARED if is_plain else 1
    taken, doubted = defaultdict[float, list[str]](list), defaultdict[float, list[str]](list)
    for name, number in numbers.items():
        codes = tuple(code for code, _ in found[name] if votes[code] >= _SHARED and not number.is_declared)
        for code, _ in found[name]:
            (taken if code in codes else doubted)[code].append(name)
        if codes:
            remark = f"{', '.join(map(written, sorted(codes)))} taken as no answer"
            coded = _remarked(number, remark).under(replace(number.conventions, codes=codes), reader)
            reason = why_empty(2, len(coded.ordered), len(coded.values), name in asked)
            outcomes[name] = set_aside(name, *reason) if reason else coded
    for code, names in taken.items():
        reader.notes[names[0], f"code {code}"] = (
            f"In {_columns(names)}, {written(code)} lies apart from the other values, and was taken as a "
            f"code for no answer. If it is a value, give {option('types', {names[0]: 'number'})}."
        )
    for code, names in doubted.items():
        reader.notes[names[0], f"doubtful code {code}"] = (
            f"In {_columns(names)}, {written(code)} lies apart from the other values, and was used as it "
            f"stands. If it is a code for no answer, give {option('missing', [written(code)])}."
        )


def _settle_zeros(reader: ValueReader, outcomes: Outcomes) -> list[str]:
    """Read blanks as zeros where the table makes that plain. Return the columns in which they may be."""
    numbers = list(_numbers(reader, outcomes))
    incomplete = [each for each in numbers if len(each.ordered) < len(each.values) and not each.is_declared]
    if not incomplete:
        return []
    summed, lacking = blanks.summed(numbers), [each for each in incomplete if blanks.lacks_zeros(each)]
    zeros = [each for each in incomplete if each.name in summed and reader.blanks(each.name).any()]
    why = "a total beside them shows"
    if not zeros:
        zeros, why = blanks.plainly_zeros(lacking, len(numbers)), "they have many blanks and no 0"
    for each in zeros:
        conventions = replace(each.conventions, blank="zero")
        outcomes[each.name] = _remarked(each, "blanks taken as 0").under(conventions, reader)
    if names := [each.name for each in zeros]:
        reader.notes[names[0], "zeros"] = (
            f"In {_columns(names)}, a blank was taken as zero, as {why}. If it is an unknown value, give "
            f"{option('types', {names[0]: 'number'})}, and the same for the others."
        )
    return [each.name for each in blanks.doubtful_zeros(lacking) if each.name not in names]


def _settle_inapplicable(outcomes: Outcomes) -> None:
    """Where another column shows to which rows one does not apply, its blanks count, and are not filled."""
    features = [each for name, each in outcomes.items() if isinstance(each, Feature) and each.name == name]
    for feature, witness in blanks.explained(features):
        if isinstance(feature, Number) and feature.is_declared:
            continue
        stand_in = feature.stand_in() if isinstance(feature, Number) else None
        conventions = replace(feature.conventions, blank="apart", stand_in=stand_in)
        remark = f"blank where it does not apply, as {quoted(witness)} shows"
        outcomes[feature.name] = replace(feature, conventions=conventions, remarks=(*feature.remarks, remark))


def _numbers(reader: ValueReader, outcomes: Outcomes) -> Iterator[Number]:
    """The columns of numbers, with those that were set aside for their many blanks."""
    for name, each in outcomes.items():
        if type(each) is Number:
            yield each
        elif isinstance(each, Decision) and each.kind == "mostly empty":
            sparse = Number.recognise(reader, name, wanted=True)
            if type(sparse) is Number and 2 * len(sparse.ordered) < len(sparse.values):
                yield sparse


def _is_apart(outcome: Feature | Decision) -> bool:
    return isinstance(outcome, Feature) and outcome.conventions.blank == "apart"


def _remarked(number: Number, remark: str) -> Number:
    return replace(number, remarks=(*number.remarks, remark))


def _columns(names: list[str]) -> str:
    return f"the column{'s' * (len(names) > 1)} {some(names, 8)}"
