"""What differs between databases. Three are written for directly; SQLGlot turns DuckDB's into any other."""

import re
from dataclasses import dataclass, replace

from formicary._core.errors import InputError
from formicary._core.options import option


@dataclass(frozen=True)
class Dialect:
    """The templates take an expression, and give NULL for a text that they cannot read.

    `number` reads a plain numeral, and `seconds` an ISO date or time, in upper case, as seconds since 1970.
    `is_text` asks whether a column is typed as text. `greatest` is of several values, and `highest` of
    several rows. `fence` ends a subquery that must not be merged into the next, which would repeat its work
    at every use. One that `has_exclude` can leave columns out of a `*`, and one that `has_lateral` can
    join a subquery that reads the row.
    """

    name: str
    number: str
    seconds: str
    is_text: str
    position: str = "STRPOS({0}, {1})"
    asinh: str = "ASINH({0})"
    greatest: str = "GREATEST"
    highest: str = "MAX({0})"
    fence: str = ""
    has_exclude: bool = False
    has_lateral: bool = False

    def text(self, value: str) -> str:
        """A string literal. A PostgreSQL server may be set to take backslashes as escapes."""
        plain = "'" + value.replace("\0", "").replace("'", "''") + "'"
        return "E" + plain.replace("\\", "\\\\") if self.name == "postgres" and "\\" in value else plain

    def texts(self, values: list[str]) -> str:
        return f"({', '.join(map(self.text, values))})"

    def finished(self, select: str) -> str:
        if self.name in ENGINES:
            return select
        import sqlglot

        return sqlglot.transpile(select, "duckdb", self.name, pretty=True, max_text_width=110)[0]


_ISO = (
    r"^[12][0-9]{{3}}-(0?[1-9]|1[0-2])-(0?[1-9]|[12][0-9]|3[01])([ T][0-2]?[0-9]:[0-5][0-9][0-9:.]*{zone})?$"
)
_ZONE = " ?(Z|[-+][0-9:]{{2,5}})"
ENGINES = {
    "sqlite": Dialect(
        "sqlite",
        # A CAST alone would read "n/a" as 0. Compared with a number, a text is converted only if it is one.
        number="CASE WHEN CAST({0} AS REAL) = {0} THEN CAST({0} AS REAL) END",
        seconds="CASE WHEN {0} LIKE '____-%' THEN ROUND((JULIANDAY({0}) - 2440587.5) * 86400, 3) END",
        is_text="TYPEOF({0}) = 'text'",
        position="INSTR({0}, {1})",
        greatest="MAX",
        fence=" LIMIT -1 OFFSET 0",
    ),
    "duckdb": Dialect(
        "duckdb",
        number="CASE WHEN ABS(TRY_CAST({0} AS DOUBLE)) < 1e150 THEN TRY_CAST({0} AS DOUBLE) END",
        seconds=f"CASE WHEN REGEXP_MATCHES({{0}}, ':.*{_ZONE}$') THEN EPOCH(TRY_CAST({{0}} AS TIMESTAMPTZ)) "
        "ELSE EPOCH(TRY_CAST({0} AS TIMESTAMP)) END",
        is_text="TYPEOF({0}) = 'VARCHAR'",
        has_exclude=True,
    ),
    "postgres": Dialect(
        "postgres",
        number="CASE WHEN {0} ~ '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9][0-9]?)?$' "
        "THEN CAST({0} AS DOUBLE PRECISION) END",
        seconds=f"CAST(CASE WHEN {{0}} ~ '{_ISO.replace('{zone}', '')}' "
        "THEN EXTRACT(EPOCH FROM CAST({0} AS TIMESTAMP)) "
        f"WHEN {{0}} ~ '{_ISO.replace('{zone}', _ZONE)}' "
        "THEN EXTRACT(EPOCH FROM CAST({0} AS TIMESTAMPTZ)) END AS DOUBLE PRECISION)",
        is_text="CAST(PG_TYPEOF({0}) AS TEXT) IN ('text', 'character varying', 'character')",
        highest="(ARRAY_AGG({0} ORDER BY {0} DESC NULLS LAST))[1]",  # It has no MAX of booleans or UUIDs.
        fence=" OFFSET 0",
        has_lateral=True,
    ),
}
_WITH_EXCLUDE = ("bigquery", "clickhouse", "databricks", "redshift", "snowflake", "spark")
_PART = r'"(?:[^"]|"")+"|[^."][^.]*'


def dialect_named(name: str) -> Dialect:
    name = {"postgresql": "postgres"}.get(name.lower(), name.lower())
    if name in ENGINES:
        return ENGINES[name]
    try:
        from sqlglot.dialects.dialect import Dialects
    except ImportError as error:
        raise InputError(
            f"A {option('dialect')} other than sqlite, duckdb or postgres needs an extra. In a clone of "
            'formicary, run: pip install ".[sql]"'
        ) from error
    if name not in (known := sorted(each.value for each in Dialects if each.value)):
        raise InputError(f"There is no dialect named {name!r}. Choose from: {', '.join(known)}.")
    return replace(
        ENGINES["duckdb"],
        name=name,
        seconds="EPOCH(TRY_CAST({0} AS TIMESTAMP))",
        is_text="1 = 0",
        asinh="SIGN({0}) * LN(ABS({0}) + SQRT(({0}) * ({0}) + 1))",
        has_exclude=name in _WITH_EXCLUDE,
    )


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def table_name(name: str) -> str:
    """A dot parts a schema from a table, unless it is within double quotes.

    >>> print(table_name("crm.new rows"), table_name('"v1.2"'))
    "crm"."new rows" "v1.2"
    """
    if not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART}))*", name):
        raise InputError(f"{option('table')} is a name such as customers or crm.customers, not {name!r}.")
    return ".".join(part if part[0] == '"' else identifier(part) for part in re.findall(_PART, name))
