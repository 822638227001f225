"""Gather the parts of the report and fill the template."""

import html
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from formicary import __version__
from formicary._columns.results import result_names
from formicary._columns.words import percent, shortened
from formicary._core.labels import STEADY, UNSTEADY, Placement
from formicary._explanation.outliers import OutlierExplanation
from formicary._explanation.verdict import verdict_text
from formicary._files.table import counted
from formicary._map.layout import Layout
from formicary._report import icicle, outcome
from formicary._report.chart import Chart
from formicary._report.columns import cells_of, columns_in_turn, distributions, headings, profile_of
from formicary._report.flow import flow_of
from formicary._report.levels import Levels
from formicary._report.privacy import FEWEST_ROWS, MASK, Privacy, masked
from formicary._report.views import About, Source, View

MAX_BYTES = 4_900_000
# So many outliers are listed, and so many have their reasons on the map.
_LISTED, MOST_EXPLAINED = 200, 2_000
# What a page may hold. All shrink together if it would be larger than MAX_BYTES.
_ALLOWANCES = {
    "clusters": 1_000,
    "profiled": 60,
    "cell_bytes": 3_000_000,
    "charts": 1_000,
    "decisions": 5_000,
}


def render_report(
    source: Source,
    layout: Layout,
    placement: Placement,
    levels: Levels,
    explained: Sequence[OutlierExplanation],
    title: str,
    notes: Sequence[str],
    about: About = About(),  # noqa: B008 (it is a tuple)
) -> str:
    """Return the page, to be saved as UTF-8. All but the `levels` is of the saved answer."""
    privacy, outliers = Privacy(source), explained[:_LISTED]
    levels = replace(levels, views=[privacy.described(view) for view in levels.views])
    views = levels.views
    # The map gains the rows that the page names, so that each can be pointed at.
    listed = [each for view in views for each in view.largest(_ALLOWANCES["clusters"])]
    named = [row for each in listed for row in each.typical_rows] + [each.row for each in outliers]
    chart = Chart(layout.including(np.array(named, int), source.X, placement.labels, source.metric))
    rows, names = chart.layout.rows, _names(source)
    origins = source.excerpt.rows if source.excerpt else np.arange(source.table.height)
    layers = [
        chart.layer(numbers[levels.parts[rows]], view.verdict)
        for numbers, view in zip(levels.numbers, views, strict=True)
    ]
    saved = {each.cluster: each.name for each in views[levels.saved].descriptions}
    context = {
        "about": about,
        "flow": about.moves and flow_of(about.moves, about.earlier_names, saved, layers[levels.saved].colors),
        "source": source,
        "chart": chart,
        "layers": layers,
        "levels": levels,
        "colors": icicle.colors_of(levels, layers[levels.saved].colors),
        "boxes": icicle.boxes(levels) if len(views) > 1 else [],
        "divisions": [icicle.divisions(levels, at) for at in range(len(views))],
        "outliers": outliers,
        "outcomes": outcome.sections(source.held_out, levels),
        "privacy": privacy,
        "origins": origins,
        "names": names,
        "title": title,
        "notes": [note for note in notes if not privacy.may_quote(note)],
    }
    # Rows are those of the chart, and a row's place is its turn there.
    of_rows = {
        "rows": origins[rows].tolist(),
        "x": chart.spots[:, 0].tolist(),
        "y": chart.spots[:, 1].tolist(),
        "parts": levels.parts[rows].tolist(),
        "confidence": _measure(placement.confidence[rows]),
        "scores": _measure(placement.outlier_scores[rows]),
    }
    words = {
        "stem": title.partition(".")[0],
        "file": source.labels_file,
        "added": result_names(source.table.columns)[:3],
        "names": [[name, short] for name, short in names.items() if name != short],
        "reasons": _reasons(explained, rows, privacy),
    }
    allowed, fixed = _ALLOWANCES, of_rows | masked(words) | {"saved": levels.saved}
    while True:
        data = fixed | _data(source, chart.layout, levels, privacy, allowed)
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


def _names(source: Source) -> dict[str, str]:
    names = headings([*source.table.columns, *(each.name for each in source.features)])
    # The questions of a grid share their start, so it is their ends that must show.
    labels = headings(source.wording.values())
    return names | {
        name: f"{names[name]}: {labels[each]}" for name, each in source.wording.items() if name in names
    }


def _reasons(explained: Sequence[OutlierExplanation], rows: np.ndarray, privacy: Privacy) -> dict[int, Any]:
    """By place, each reason's column and words. An outlier that no column accounts for has words alone."""
    places = {row: place for place, row in enumerate(rows.tolist())}
    return {
        places[outlier.row]: [
            [each.column, MASK if each.column in privacy.hidden else each.phrase] for each in outlier.reasons
        ]
        or [["", outlier.text]]
        for outlier in explained
        if outlier.row in places
    }


def _data(
    source: Source, layout: Layout, levels: Levels, privacy: Privacy, allowed: dict[str, int]
) -> dict[str, Any]:
    """What the page's script needs, as far as it depends on the room that there is."""
    ranked = [source.features[at] for at in levels.views[levels.saved].ranking]
    ranked = [each for each in ranked if each.name not in privacy.hidden]
    wanted = [name for name in columns_in_turn(source, ranked) if name not in privacy.withheld]
    columns = cells_of(source, wanted, layout.rows, allowed["cell_bytes"])
    owners = {name: feature.name for feature in ranked for name in feature.sources}
    views = [
        {"numbers": numbers.tolist()} | masked(_view_data(view, layout.rows, privacy, allowed))
        for view, numbers in zip(levels.views, levels.numbers, strict=True)
    ]
    return {
        "columns": [each | {"feature": masked(owners.get(each["name"]))} for each in columns],
        "whole": {"rows": layout.n_rows, "columns": source.table.width, "features": len(ranked)}
        | {"profiled": len({line.column for line in privacy.lines(levels.views[levels.saved])})},
        "views": views,
        "distributions": distributions(ranked[: allowed["charts"]], levels.views, allowed["clusters"]),
    }


def _view_data(view: View, rows: np.ndarray, privacy: Privacy, allowed: dict[str, int]) -> dict[str, Any]:
    profiled = sorted(each.cluster for each in view.largest(allowed["profiled"]))
    ranked = [name for at in view.ranking if (name := view.features[at].name) not in privacy.hidden]
    return {
        "count": len(view.descriptions),
        "clusters": [
            {
                "label": each.cluster,
                "name": each.name,
                "size": each.size,
                "typical": rows.searchsorted(each.typical_rows).tolist(),
                "telling": [trait.column for trait in each.traits],
            }
            for each in view.largest(allowed["clusters"])
        ],
        "order": ranked[: allowed["charts"]],
        "profiled": profiled,
        "profile": profile_of(privacy.lines(view), view.profile.clusters, ranked, profiled),
    }


def _measure(values: np.ndarray) -> list[float] | None:
    return None if np.isnan(values).all() else np.nan_to_num(values.astype(float)).round(4).tolist()


@cache
def template() -> Template:
    """The page's template, compiled once. Whatever it prints is escaped, and has contact details masked."""
    environment = Environment(
        loader=PackageLoader("formicary._report"),
        autoescape=True,
        finalize=masked,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(counted=counted, percent=percent, grouped="{:,}".format)
    # Masked first, as half of an address would no longer be known for one.
    environment.filters["shortened"] = lambda text, *limit: shortened(masked(text), *limit)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    shared = {"version": __version__, "verdict_text": verdict_text, "STEADY": STEADY, "UNSTEADY": UNSTEADY}
    return environment.get_template(
        "report.html", globals=shared | {"FEWEST_ROWS": FEWEST_ROWS, "MASK": MASK}
    )
