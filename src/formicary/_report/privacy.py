"""What the report leaves out, since it is the file that gets passed on: contact details and ignored cells."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from formicary._columns.features import Decision
from formicary._columns.kinds.category import Category
from formicary._columns.kinds.tags import Tags
from formicary._columns.words import one_line
from formicary._explanation.clusters import ClusterDescription
from formicary._explanation.profile import Line
from formicary._files.cells import as_text
from formicary._files.table import quoted
from formicary._report.views import Source, View

# Fewer rows than this can point to a person. It is a usual floor for a cell of published statistics.
FEWEST_ROWS = 10
MASK = "[withheld]"

# These patterns suit both Python's engine and that of Polars, which cannot look around.
_EMAIL = r"[\w.%+'-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}"
_PHONE = (
    r"\+\d{1,3}(?:[ ()-]{0,2}\d){7,12}\b"  # With a country's code,
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}\b"  # as in North America,
    r"|\(?0[1-9](?:(?:\)? ?\d){8,9}|(?:-?\d){8,9}|\d{1,3}/\d{6,8}|(?:\.\d\d){4})\b"  # or with a trunk prefix.
)
_IP = r"(?:\d{1,3}\.){3}\d{1,3}\b"
_STREET = (
    r"\d{1,5}[A-Za-z]?,? (?:[A-Z][\w'.]* ){1,3}"
    r"(?:Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Drive|Boulevard|Blvd|Way|Court|Close|Place|Terrace)\b"
    r"|\d{1,4},? (?i:rue|avenue|boulevard|chemin) [\w' -]{3,30}"
    r"|[A-Z][\w-]*(?:stra(?:ß|ss)e|str\.|weg|gasse|straat|gatan|vej) \d{1,4}\b"
    r"|(?:Calle|Avenida|Rua|Via) [\w' .]{3,30},? \d{1,4}\b"
)
# The first group is what stands before the detail, which must not start within a word, a number or a date.
_CONTACT = rf"(^|[^\w.,/-]|\D[.,/-])(?:{_PHONE}|{_IP}|{_STREET})|{_EMAIL}"
_PERSON = r"^(?:\p{Lu}[\p{L}'.-]*,? )(?:[\p{L}'.-]+ ){0,2}\p{Lu}[\p{L}'.-]+$"
_CONTACT_WORD = (
    r"e?mail|correo|courriel|(?:tele|cell|mobile|home|work)?phone|tel|t[eé]l[eé](?:f|ph)on\w*|mobile?"
    r"|cell|handy|fax|msisdn|whatsapp|skype|twitter|instagram|linkedin|contact|ip|ssn|iban|passport"
    r"|\w*add?resse?|addr|anschrift|direcci[oó]n|indirizzo|endere[cç]o|street|stra(?:ß|ss)e"
    r"|zip|zipcode|post(?:al)? ?code|plz"
    r"|(?:first|last|full|given|family|middle|sur|fore|user|nick|vor|nach) ?name"
    r"|pr[eé]nom|apellidos?|cognome|телефон|адрес|电话|地址|姓名|電話|住所|氏名"
)
# A column with no more values than this holds answers, such as the ways to be contacted.
_FEW_ANSWERS = 12
# Set aside, yet worth reading beside a row.
_SHOWN_KINDS = ("id", "truth", "outcome", "constant")


def masked(item: Any) -> Any:
    """Mask the contact details in a text, or in the texts within lists and dicts.

    >>> masked(["Write to ann@example.org, or ring (202) 555-0143.", "0.0123456789 on 01/02/2024 10:30"])
    ['Write to [withheld], or ring [withheld].', '0.0123456789 on 01/02/2024 10:30']
    """
    if isinstance(item, dict):
        return {key: masked(each) for key, each in item.items()}
    if isinstance(item, list | tuple):
        return [masked(each) for each in item]
    # Markup is a subclass of str, and the template's own. Any detail has an @ or a digit, and five letters.
    if type(item) is str and len(item) > 5 and re.search(r"[@\d]", item):
        return re.sub(_CONTACT, rf"\1{MASK}", item)
    return item


def masked_cells(cells: pl.Series) -> pl.Series:
    return cells.str.replace_all(_CONTACT, f"${{1}}{MASK}")


class Privacy:
    """The columns whose cells stay out, by cause: `contacts`, those that are `ignored`, and `unused` ones.

    `hidden` names the features that are made of contact details, of which no value may show anywhere.
    """

    def __init__(self, source: Source) -> None:
        some = np.linspace(0, source.table.height - 1, min(source.table.height, 200)).astype(int)
        decisions = [each for each in source.decisions if each.name in source.table]
        self.contacts = [
            each.name
            for each in decisions
            if _holds_contacts(each, source.wording.get(each.name, ""), source.table[each.name], some)
        ]
        aside = [each for each in decisions if not each.used and each.name not in self.contacts]
        self.ignored = [each.name for each in aside if each.kind == "ignored"]
        self.unused = [each.name for each in aside if each.kind not in ("ignored", *_SHOWN_KINDS)]
        self.withheld = {*self.contacts, *self.ignored, *self.unused}
        features = [*source.features, *source.ignored]
        self.hidden = {each.name for each in features if not set(self.contacts).isdisjoint(each.sources)}
        self._guarded = {each.name: each for each in source.ignored if each.name in self.withheld}
        self._rare = {name: _rare_values(feature) for name, feature in self._guarded.items()}

    def may_quote(self, note: str) -> bool:
        """Whether a note on the reading is about a withheld column, and so may quote its cells."""
        return any(f"olumn {quoted(name)}" in note for name in self.withheld)

    def described(self, view: View) -> View:
        """The view without any trait, rule or name that would give a `hidden` feature's values."""
        return (
            replace(view, descriptions=list(map(self._discreet, view.descriptions))) if self.hidden else view
        )

    def _discreet(self, cluster: ClusterDescription) -> ClusterDescription:
        def tells(text: str) -> bool:
            return any(re.search(rf"(?<!\w){re.escape(one_line(name))}(?!\w)", text) for name in self.hidden)

        spare = next((each for each in cluster.true_names if not tells(each)), f"group {cluster.cluster}")
        traits = tuple(each for each in cluster.traits if each.column not in self.hidden)
        return replace(
            cluster,
            name=spare if tells(cluster.name) else cluster.name,
            rule=None if cluster.rule and tells(cluster.rule.text) else cluster.rule,
            traits=traits,
            text=cluster.text if traits == cluster.traits else "It is set apart by a column that is withheld",
        )

    def lines(self, view: View) -> Iterator[Line]:
        """The profile, without the rare values of a withheld column, or its figures for a handful of rows."""
        too_few: dict[str, list[bool]] = {}
        for line in view.profile.lines:
            if line.column in self.hidden:
                continue
            if (feature := self._guarded.get(line.column)) is None or line.measure == "missing":
                yield line
            elif line.measure != "summary" and line.category not in self._rare[line.column]:
                if line.column not in too_few:
                    known = ~feature.is_missing(
                        feature.values[slice(None) if view.rows is None else view.rows]
                    )
                    counts = np.bincount(view.labels[known] + 1, minlength=view.labels.max() + 2)
                    sizes = np.r_[counts.sum(), counts[np.add(view.profile.clusters, 1)]]
                    too_few[line.column] = (sizes < FEWEST_ROWS).tolist()
                cells = zip(too_few[line.column], line.texts, line.shades, strict=True)
                texts, shades = zip(*(("", 0) if few else cell for few, *cell in cells), strict=True)
                yield line._replace(texts=list(texts), shades=list(shades))


def _rare_values(feature: Any) -> set[str]:
    if isinstance(feature, Category):
        names = feature.categories
        counts = np.bincount(feature.values[feature.values >= 0], minlength=len(names))
    elif isinstance(feature, Tags):
        names, counts = feature.tags, feature.values.sum(axis=0)
    else:
        return set()
    return {name for name, count in zip(names, counts, strict=True) if count < FEWEST_ROWS}


def _holds_contacts(decision: Decision, label: str, column: pl.Series, some: np.ndarray) -> bool:
    """Judge by the name and by some cells. A column that is no id needs more than a word in its name."""
    words = " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label or decision.name)))
    is_named = bool(re.search(rf"(?i)\b(?:{_CONTACT_WORD})(?: (?:number|no|nr|line|code))?$", words))
    # Few measurements start as a telephone number does, and a wide table has too many to look through.
    is_dialled = column.dtype == pl.String and re.match(r"\+\d{8}|0\d{9}", column[0] or "")
    if decision.used and decision.kind not in ("category", "tags") and not (is_named or is_dialled):
        return False
    cells = as_text(column.alias("").gather(some)).drop_nulls().str.strip_chars()
    if not len(cells := cells.filter(cells != "")):
        return False

    def mostly(found: pl.Series) -> bool:
        return 2 * int(found.sum()) > len(found)

    if not (decision.used and decision.kind == "text") and mostly(cells.str.contains(_CONTACT)):
        return True
    if decision.kind == "id":
        return bool(re.search(rf"(?i)\b(?:{_CONTACT_WORD})\b", words)) or mostly(cells.str.contains(_PERSON))
    if decision.kind == "number":
        return is_named and mostly(cells.str.contains(r"^\+?\d{7,}(?:\.0)?$"))
    is_listed = decision.kind in ("category", "tags") or not decision.used
    is_amount = mostly(cells.str.contains(r"^-?(?:\d{1,3}|\d*\.\d+)$"))
    return is_named and is_listed and not is_amount and cells.n_unique() > _FEW_ANSWERS
