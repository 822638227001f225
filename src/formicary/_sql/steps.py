"""Values worked out from a row, each from earlier ones, and the SELECT that does so in a few steps."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from formicary._sql.dialects import ENGINES, Dialect, identifier

_NAME = re.compile(r"\b_v\d+\b")
# SQLite and DuckDB refuse an expression that is 1,000 deep, as a long sum without brackets is.
_TERMS = 50


class Steps:
    """`let` names a value. It is computed once, in the first step after all that it reads.

    `renamed` has the table's own names for any columns that it calls otherwise.
    """

    def __init__(self, dialect: Dialect, renamed: Mapping[str, str] | None = None) -> None:
        self.dialect, self._renamed = dialect, renamed or {}
        self._names: dict[str, str] = {}
        self._reads: dict[str, set[str]] = {}
        self._depths: dict[str, int] = {}

    def column(self, name: str) -> str:
        """A column of the table. Unqualified, SQLite would take one that is missing for a text."""
        return f"t.{identifier(self._renamed.get(name, name))}"

    def let(self, expression: str) -> str:
        """Only an expression that reads no other value may read a `column`."""
        if expression not in self._names:
            name = self._names[expression] = f"_v{len(self._names) + 1}"
            self._reads[name] = self._read_by(expression)
            self._depths[name] = 1 + max((self._depths[each] for each in self._reads[name]), default=-1)
        return self._names[expression]

    def _read_by(self, expression: str) -> set[str]:
        unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "", expression)
        return set(_NAME.findall(unquoted))

    def adding(self, table: str, values: dict[str, str]) -> str:
        """Return a SELECT of the table's columns, whatever they are, and these values by their aliases."""
        if self.dialect.has_exclude:
            steps = self._steps(values.values())
            names = ", ".join(name for step in steps for name in step)
            carried = [["t.*"], *[["*"]] * (len(steps) - 1)]
            return self._chain(steps, carried, table, f"* EXCLUDE ({names}), {_aliased(values)}")
        # The steps lie in a subquery of their own, so that only their results join the table's columns.
        if self.dialect.has_lateral:
            return (
                f"SELECT t.*, added.*\nFROM {table} AS t, LATERAL (\n{self.select(None, values)}\n) AS added"
            )
        each = {alias: f"(\n{self.select(None, {alias: value})}\n)" for alias, value in values.items()}
        return f"SELECT t.*, {_aliased(each)}\nFROM {table} AS t"

    def select(self, table: str | None, values: dict[str, str]) -> str:
        """Return a SELECT of these values alone, by their aliases. With no table, `t` is an outer query's."""
        steps, needed, carried = self._steps(values.values()), set(values.values()), list[list[str]]()
        for step in reversed(steps):
            needed -= set(step)
            carried.insert(0, sorted(needed, key=lambda name: int(name[2:])))
            needed |= {each for name in step for each in self._reads[name]}
        return self._chain(steps, carried, table, _aliased(values))

    def _steps(self, wanted: Iterable[str]) -> list[dict[str, str]]:
        """The expressions of each step by name, without any that nothing needs."""
        needed = set(wanted)
        steps: list[dict[str, str]] = [{} for _ in range(1 + max(self._depths[name] for name in needed))]
        for name in reversed(self._reads):
            needed |= self._reads[name] if name in needed else set()
        for expression, name in self._names.items():
            if name in needed:
                steps[self._depths[name]][name] = expression
        return steps

    def _chain(
        self, steps: list[dict[str, str]], carried: list[list[str]], table: str | None, last: str
    ) -> str:
        """Select `last` from the last step. `carried` is what each step passes on beside its own values."""
        named, source = [], f"{table} AS t" if table else ""
        for place, (step, kept) in enumerate(zip(steps, carried, strict=True), 1):
            items = [", ".join(kept)] * bool(kept) + [f"{each} AS {name}" for name, each in step.items()]
            listed, origin = ",\n    ".join(items), source and f"\n  FROM {source}"
            select = f"(\n  SELECT\n    {listed}{origin}{self.dialect.fence}\n)"
            # SQLite cannot parse many subqueries within each other, and other databases no WITH in one.
            if self.dialect.name in ENGINES:
                named.append(f"{(source := f'_step{place}')} AS {select}")
            else:
                source = f"{select} AS step{place}"
        return f"WITH {', '.join(named)}\n" * bool(named) + f"SELECT {last}\nFROM {source}"


def _aliased(values: dict[str, str]) -> str:
    return ", ".join(f"{value} AS {alias}" for alias, value in values.items())


def numeral(value: float) -> str:
    """With all its digits.

    >>> numeral(2.0), numeral(-0.25)
    ('2', '(-0.25)')
    """
    text = repr(float(value) + 0.0).removesuffix(".0")
    return f"({text})" if value < 0 else text


def linear(
    slopes: np.ndarray, names: Sequence[str], offset: float, middle: np.ndarray, digits: int = 8
) -> str:
    """`slopes @ (values - middle) + offset`. The slopes are rounded first, so it stays true near the middle.

    >>> linear(np.array([2.0, 0, -1 / 3]), ["a", "b", "c"], 1, np.array([1, 1, 0]))
    '(-1) + 2 * a - 0.33333333 * c'
    """
    rounded = np.array([float(f"{slope:.{digits}g}") for slope in slopes])
    terms = [f"{numeral(slope)} * {name}" for slope, name in zip(rounded, names, strict=True) if slope]
    whole = total([numeral(offset - rounded @ middle), *terms])
    return re.sub(r" \+ \(-([^()]+)\) \* ", r" - \1 * ", whole)


def total(terms: Sequence[str]) -> str:
    if len(terms) <= _TERMS:
        return " + ".join(terms)
    return total([f"({total(terms[start : start + _TERMS])})" for start in range(0, len(terms), _TERMS)])
