"""A result in a screenful of plain text."""

from typing import Any

from formicary._columns.words import percent, shortened
from formicary._core.labels import UNSTEADY
from formicary._explanation.verdict import doubts
from formicary._files.table import counted
from formicary._outcomes.wording import summary_lines

_CLUSTERS, _COLUMNS, _MOVES = 40, 30, 5
_INDENT = " " * 9


def summary(facts: dict[str, Any], n_used: int) -> str:
    """Lay out what `TableResult.to_dict` holds. Rows are numbered from 1, as in the report."""
    sections = [
        _rollup(facts["rollup"]),
        _columns(facts["columns"], n_used),
        _alternatives(facts["alternatives"], facts["level_text"]),
        _clusters(facts["clusters"]),
        summary_lines(facts["outcome"]),
    ]
    sections += [_changes(facts["changes"]), _moves(facts["moves"]), _outliers(facts), _verdict(facts)]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _rollup(rollup: dict[str, Any] | None) -> list[str]:
    if rollup is None:
        return []
    first, *others = (shortened(note, 200) for note in rollup["notes"])
    made = [f"  {shortened(each['name'])}: {shortened(each['meaning'], 120)}" for each in rollup["columns"]]
    return [first, *made[:_COLUMNS], *_more(len(made) - _COLUMNS), *others]


def _moves(moves: dict[str, Any] | None) -> list[str]:
    if moves is None:
        return []
    flows = [each for each in moves["flows"] if None not in (each["from"], each["to"])]
    flows = sorted((each for each in flows if each["from"] != each["to"]), key=lambda each: -each["rows"])
    lines = [f"  From {_end(each['from'])} to {_end(each['to'])}: {each['rows']:,}" for each in flows]
    return [shortened(moves["text"], 200), *lines[:_MOVES], *_more(len(lines) - _MOVES)]


def _end(cluster: int) -> str:
    return "the outliers" if cluster < 0 else f"cluster {cluster}"


def _columns(columns: list[dict[str, Any]], used: int) -> list[str]:
    """Columns that were treated alike share a line."""
    alike: dict[tuple[bool, str], list[str]] = {}
    for column in columns:
        note = f"{column['kind'].capitalize()}. {column['note']}" if column["used"] else column["note"]
        alike.setdefault((not column["used"], note), []).append(shortened(column["name"], 30))
    lines = []
    for (_, note), names in sorted(alike.items(), key=lambda group: group[0][0]):
        others = f" and {len(names) - 6:,} more" if len(names) > 6 else ""
        lines.append(f"  {', '.join(names[:6])}{others}: {shortened(note, 200)}")
    return [f"Columns: {used:,} of {len(columns):,} used", *lines[:_COLUMNS], *_more(len(lines) - _COLUMNS)]


def _clusters(clusters: list[dict[str, Any]]) -> list[str]:
    if not clusters:
        return []
    width = max(4, len(f"{max(each['size'] for each in clusters):,}"))
    lines = [f"Cluster  {'Rows':>{width}}  Share  Stability  Typical row  Name"]
    lines.append(f"{_INDENT}What sets it apart")
    for each in clusters[:_CLUSTERS]:
        stability = _figure(each["stability"])
        lines.append(
            f"{each['cluster']:>7}  {each['size']:>{width},}  {percent(each['share']):>5}  {stability:>9}  "
            f"{each['typical_rows'][0] + 1:>11}  {each['name']}{' (suspicious)' * each['suspicious']}"
        )
        lines.append(f"{_INDENT}{each['text']}")
        if rule := each["rule"]:
            figures = f"precision {percent(rule['precision'])}, recall {percent(rule['recall'])}"
            lines.append(f"{_INDENT}Rule: {rule['text']} ({figures})")
        lines += [f'{_INDENT}Such as: "{shortened(text, 100)}"' for text in each["typical_texts"][:1]]
    return lines + _more(len(clusters) - _CLUSTERS)


def _alternatives(alternatives: list[dict[str, Any]], why: str | None) -> list[str]:
    lines = [
        f"{each['n_clusters']:>8}  {each['score']:>5.2f}  {_figure(each['silhouette']):>10}  "
        f"{_figure(each['stability']):>9}  {percent(each['smallest']):>8}"
        for each in alternatives
    ]
    return ["Clusters  Score  Silhouette  Stability  Smallest", *lines, why] if why else []


def _changes(changes: list[dict[str, Any]]) -> list[str]:
    lines = [
        f"  Cluster {each['cluster']}{f' ({name})' if (name := each['name']) else ''} {each['text']}."
        for each in changes
        if each["changes"]
    ]
    if n_same := len(changes) - len(lines):
        lines.insert(0, f"  {counted(n_same, 'cluster')} persisted, with much the same size and centre.")
    return ["Since the earlier model", *lines[:_CLUSTERS], *_more(len(lines) - _CLUSTERS)] if lines else []


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _outliers(facts: dict[str, Any]) -> list[str]:
    lines = [f"  Row {each['row'] + 1}: {each['text']}" for each in facts["outliers"]]
    return ["Outliers", *lines, *_more(facts["n_outliers"] - len(lines))] if lines else []


def _verdict(facts: dict[str, Any]) -> list[str]:
    clusters, outliers = counted(facts["n_clusters"], "cluster"), counted(facts["n_outliers"], "outlier")
    lines = [f"Found {clusters} and {outliers} in {counted(facts['n_rows'], 'row')}."]
    lines += filter(None, [facts["verdict_text"]])
    measured = [each for each in facts["clusters"] if each["stability"] is not None]
    lines += doubts([each["cluster"] for each in measured if each["stability"] < UNSTEADY], [])
    if others := [str(count) for count in facts["views"] if count not in (1, facts["n_clusters"])]:
        lines.append(f"Other numbers of clusters that the data supports: {', '.join(others)}.")
    if facts["ari"] is not None:
        lines.append(f"ARI against the truth: {facts['ari']:.3f} (1 is a perfect match, and 0 is chance).")
    if facts["row_weight"] is not None:
        lines.append(shortened(facts["row_weight"]["text"], 300))
    if facts["sample"] is not None:
        lines.append(facts["sample"]["note"])
    return lines


def _more(count: int) -> list[str]:
    return [f"  ... and {count:,} more"] if count > 0 else []
