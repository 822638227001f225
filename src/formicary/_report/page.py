"""Gather the parts of the report and fill the template."""

import html
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from formicary import __version__
from formicary._columns.features import Feature
from formicary._columns.results import result_names
from formicary._columns.words import percent, shortened
from formicary._core.labels import STEADY, UNSTEADY
from formicary._explanation.outliers import OutlierExplanation
from formicary._explanation.verdict import verdict_text
from formicary._files.table import counted
from formicary._map.layout import Layout
from formicary._report.chart import Chart
from formicary._report.columns import cells_of, columns_in_turn, distributions, headings, profile_of
from formicary._report.views import Source, View

MAX_BYTES = 9_000_000
# What a page may hold. All shrink together if long text would take it past MAX_BYTES.
_ALLOWANCES = {
    "clusters": 1_000,
    "profiled": 60,
    "cell_bytes": 5_000_000,
    "charts": 1_000,
    "decisions": 5_000,
}


def render_report(
    source: Source,
    layout: Layout,
    chosen: View,
    others: Sequence[View],
    title: str,
    verdict: str | None,
    notes: Sequence[str],
) -> str:
    """Return the page, to be saved as UTF-8. The `layout` and the `notes` are of the `chosen` view."""
    views = sorted([chosen, *others], key=lambda view: len(view.descriptions))
    place, outliers = views.index(chosen), [source.outliers(view) for view in views]
    # The map gains the rows that the page names, so that each can be pointed at.
    listed = [each for view in views for each in view.largest(_ALLOWANCES["clusters"])]
    named = [row for each in listed for row in each.typical_rows] + [o.row for each in outliers for o in each]
    chart = Chart(layout.including(np.array(named, int), source.X, chosen.placement.labels, source.metric))
    origins = source.excerpt.rows if source.excerpt else np.arange(source.table.height)
    names = headings([*source.table.columns, *(each.name for each in source.features)])
    wording = source.wording
    # The questions of a grid share their start, so it is their ends that must show.
    labels = headings(wording.values())
    names |= {name: f"{names[name]}: {labels[label]}" for name, label in wording.items() if name in names}
    layers = [chart.layer(view.placement.labels) for view in views]
    context = {"source": source, "chart": chart, "layers": layers, "views": views, "chosen": place}
    context |= {"outliers": outliers, "origins": origins, "names": names}
    context |= {"title": title, "verdict": verdict, "notes": notes}
    fixed_data = {
        "rows": origins[chart.layout.rows].tolist(),
        "chosen": place,
        "names": [[name, short] for name, short in names.items() if name != short],
        "reasons": _reasons(source, chosen, outliers[place], chart.layout.rows),
    }
    allowed = _ALLOWANCES
    while True:
        data = fixed_data | _data(source, chart, views, chosen, allowed)
        page = template().render(context, data=data, allowed=allowed)
        if len(page.encode(errors="replace")) <= MAX_BYTES or max(allowed.values()) == 1:
            return page
        allowed = {name: max(1, count // 2) for name, count in allowed.items()}


def notebook_html(page: str) -> str:
    """Wrap the page in a frame of its own, so that it shares no style, id or script with the notebook."""
    quoted = html.escape(page, quote=False).replace("'", "&#39;")
    style = "width:100%;height:820px;border:1px solid #d9dee4;border-radius:8px;resize:vertical"
    attributes = f"title='Clustering report' sandbox='allow-scripts allow-downloads' style='{style}'"
    return f"<iframe {attributes} srcdoc='{quoted}'></iframe>"


def _reasons(
    source: Source, view: View, listed: list[OutlierExplanation], rows: np.ndarray
) -> dict[int, Any]:
    """By place. Only the first outliers are listed, but any on the map can be asked why it is one."""
    others = source.outliers(view, among=np.setdiff1d(rows, [each.row for each in listed]))
    return {int(rows.searchsorted(o.row)): [[r.column, r.phrase] for r in o.reasons] for o in listed + others}


def _data(
    source: Source, chart: Chart, views: list[View], chosen: View, allowed: dict[str, int]
) -> dict[str, Any]:
    """What the page's script needs. Rows are those of the chart, and a row's place is its turn there."""
    rows, rankings = chart.layout.rows, [view.ranked(source.features) for view in views]
    ranked = rankings[views.index(chosen)]
    wanted, charted = columns_in_turn(source, ranked), ranked[: allowed["charts"]]
    columns = cells_of(source.table, wanted, rows, allowed["cell_bytes"])
    owners = {name: feature.name for feature in ranked for name in feature.sources}
    return {
        "x": chart.spots[:, 0].tolist(),
        "y": chart.spots[:, 1].tolist(),
        "columns": [each | {"feature": owners.get(each["name"])} for each in columns],
        "whole": {
            "rows": chart.layout.n_rows,
            "columns": source.table.width,
            "features": len(ranked),
            "profiled": len(ranked) + len(source.ignored),
        },
        "file": source.labels_file,
        "added": result_names(source.table.columns)[:3],
        "labels": [view.placement.labels[rows].tolist() for view in views],
        "views": [_view_data(*pair, rows, allowed) for pair in zip(views, rankings, strict=True)],
        "distributions": distributions(charted, views, allowed["clusters"]),
    }


def _view_data(
    view: View, ranked: Sequence[Feature], rows: np.ndarray, allowed: dict[str, int]
) -> dict[str, Any]:
    _, confidence, scores = (each[rows] for each in view.placement)
    profiled = sorted(each.cluster for each in view.largest(allowed["profiled"]))
    return {
        "confidence": _measure(confidence),
        "scores": _measure(scores),
        "clusters": [
            {
                "label": each.cluster,
                "name": shortened(each.name, 120),
                "size": each.size,
                "typical": rows.searchsorted(each.typical_rows).tolist(),
                "telling": [trait.column for trait in each.traits],
            }
            for each in view.largest(allowed["clusters"])
        ],
        "order": [feature.name for feature in ranked[: allowed["charts"]]],
        "profiled": profiled,
        "profile": list(profile_of(view, ranked, profiled).items()),
    }


def _measure(values: np.ndarray) -> list[float] | None:
    return None if np.isnan(values).all() else np.nan_to_num(values.astype(float)).round(4).tolist()


@cache
def template() -> Template:
    """The page's template, compiled once."""
    environment = Environment(
        loader=PackageLoader("formicary._report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(counted=counted, percent=percent, shortened=shortened, grouped="{:,}".format)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    shared = {"version": __version__, "verdict_text": verdict_text, "STEADY": STEADY, "UNSTEADY": UNSTEADY}
    return environment.get_template("report.html", globals=shared)
