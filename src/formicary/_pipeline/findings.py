"""What is worked out about a labelled table, each on first use: descriptions, warnings, map and report."""

import io
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from formicary._columns.again import unused_features
from formicary._core.errors import InputError
from formicary._core.files import identity_of
from formicary._core.labels import UNSTEADY, OfTree, Placement
from formicary._core.places import Place
from formicary._core.progress import stage
from formicary._core.threads import meanwhile, one_blas_thread
from formicary._explanation.clusters import ClusterDescription, describe_clusters, with_names
from formicary._explanation.outliers import OutlierExplanation, explain_outliers
from formicary._explanation.profile import Profile
from formicary._explanation.verdict import doubts, level_text, suspicious_clusters, verdict_text
from formicary._files.table import counted
from formicary._map.layout import Layout, lay_out
from formicary._pipeline import editing, labeling
from formicary._pipeline.edits import Edits
from formicary._pipeline.fitting import Fit, outlier_count
from formicary._pipeline.following import Change, changes
from formicary._pipeline.outputs import output_paths
from formicary._pipeline.preparing import Run
from formicary._report.views import Excerpt, Source, View, other_counts

_NOTE = (
    "The sizes of the clusters, the number of outliers and any ARI are of all {:,} rows. The descriptions, "
    "typical rows, map, charts and notes on the columns come from a sample of {:,} rows, which includes "
    "every cluster and the outliers that score highest."
)


class Findings:
    """The private side of a `TableResult`. It reads the sample, its placement and the exact counts."""

    def __init__(self, run: Run, fit: Fit, labeled: labeling.Labeled) -> None:
        self._run, self._fit, self._sample, self._placed, self._counts = run, fit, *labeled[:3]
        is_sliced = fit.verdict == "separate" and fit.edits.slices_a_group(fit.n_fitted)
        self.estimator, self.verdict = fit.estimator, "overlapping" if is_sliced else fit.verdict
        self.n_clusters = int(np.count_nonzero(self._counts[:-1]))
        self.ari = labeling.adjusted_rand_index(labeled.pairs) if labeled.pairs else None
        self._in_parts, self._input = run.parts.held is None, identity_of(self._sample.table.path)
        self._title, self._metric = Path(run.parts.name).name, fit.metric

    def _paths(self, out: Place) -> list[Place]:
        return output_paths(out, self._in_parts)

    @property
    def _method(self) -> str:
        return type(self.estimator if self._fit.is_fitted_here else self._fit.request.estimator).__name__

    @cached_property
    def _settled(self) -> Fit:
        """The fit with a name for every cluster."""
        names = {each.cluster: each.name for each in self._descriptions}
        return self._fit._replace(edits=replace(self._fit.edits.keeping_names(names), names=names))

    @cached_property
    def _source(self) -> Source:
        sample, sampled = self._sample, self._run.prepared.table.rows
        everyone = np.flatnonzero(np.isin(sample.table.rows, sampled)) if self._in_parts else None
        table = sample.table.cells, sample.features, sample.decisions, sample.X, self._weights, self._metric
        return Source(*table, self._excerpt, everyone, unused_features(sample), self._paths(Path())[0].name)

    @cached_property
    def _profile(self) -> Profile:
        return self._source.profile(self._placed.labels, self._run.n_jobs)

    @property
    def _weights(self) -> dict[str, float]:
        return self._sample.weights

    @cached_property
    def _suspicious(self) -> list[int]:
        return suspicious_clusters(self._sample.X, self._placed.labels, self._counts, self._metric)

    @cached_property
    def _cheap_warnings(self) -> list[str]:
        """The notes on reading, and the doubts about the result that need no stability."""
        request, sizes, flagged = self._fit.request, self._counts[:-1], self._counts[-1]
        notes = [*self._sample.notes, *doubts([], self._suspicious)]
        asked = (
            flagged if request.outliers is None else outlier_count(request.outliers, self._run.parts.n_rows)
        )
        if asked != flagged:
            cause = "rows tie for the last places" if asked > flagged else "the method places no more"
            notes.append(f"--outliers asks for {counted(asked, 'row')}, but has {flagged:,}: {cause}.")
        if request.outliers and (lost := len(self._fit.numbers) - self.n_clusters) and not request.earlier:
            notes.append(
                f"--outliers takes every row of {counted(lost, 'cluster')}, leaving {self.n_clusters}."
            )
        least = min(sizes[sizes > 0].tolist(), default=0)
        if 0 < least < (getattr(request.estimator, "min_size", None) or 0):
            notes.append(f"One cluster is left with {counted(least, 'row')}, which is under --min-size.")
        return notes

    @cached_property
    def _warnings(self) -> list[str]:
        steadiness = self._fit.stabilities if self.n_clusters > 1 else {}
        present = np.flatnonzero(self._counts[:-1]).tolist()
        return [*self._cheap_warnings, *doubts([n for n in present if steadiness.get(n, 1) < UNSTEADY], [])]

    @cached_property
    def _changes(self) -> list[Change]:
        if (earlier := self._fit.request.earlier) is None:
            return []
        sample, labels = self._sample, self._placed.labels
        return changes(earlier._record, earlier._numbers, self._counts, sample.X, labels, sample.encoder)

    @property
    def _notes(self) -> list[str]:
        """The warnings, and the changes since an earlier model, for the report."""
        return [*self._warnings, *(f"Cluster {c.cluster} {c.text}." for c in self._changes if c.changes)]

    @cached_property
    def _placement(self) -> Placement:
        return labeling.every_placement(self._run, self._fit) if self._in_parts else self._placed

    @cached_property
    def _excerpt(self) -> Excerpt | None:
        """How the sample stands for the table, if it is not the whole of it."""
        labels, n_rows = self._placed.labels, self._run.parts.n_rows
        if len(labels) == n_rows:
            return None
        weights = self._counts[labels] / np.bincount(labels + 1)[labels + 1]
        return Excerpt(self._sample.table.rows - 1, weights, _NOTE.format(n_rows, len(labels)))

    @cached_property
    def _descriptions(self) -> list[ClusterDescription]:
        labels, edits, steadiness = self._placed.labels, self._fit.edits, self._fit.stabilities
        stability = np.array([steadiness.get(each, np.nan) for each in range(len(self._counts))])
        # A name from traits may no longer be true of a cluster that has moved.
        stale = {each.cluster for each in self._changes if "moved" in each.changes} - edits.named
        names = {number: name for number, name in edits.names.items() if number not in stale}
        found = with_names(describe_clusters(self._sample.features, labels, stability), names)
        found = [replace(each, suspicious=each.cluster in self._suspicious) for each in found]
        return self._excerpt.resized(found, labels) if self._excerpt else found

    @cached_property
    def _layout(self) -> Layout:
        used = (each for each in self._sample.features if self._weights.get(each.name))
        places = next((each.values for each in used if each.kind == "position"), None)
        with stage("Laying out the map"):
            layout = lay_out(self._sample.X, self._placed.labels, self._metric, self._run.seed, places)
        return replace(layout, n_rows=self._run.parts.n_rows, n_outliers=int(self._counts[-1]))

    @property
    def _views(self) -> list[int]:
        return [int(count) for count in getattr(self._fit.predictor, "views_", [self.n_clusters])]

    def _cut(self, n_clusters: int) -> View:
        other = editing.at_level(self._run, self._fit, n_clusters)
        edits = Edits(threshold=self._fit.edits.threshold)
        placed, truth, ari = other._replace(edits=edits).placed(self._sample.X), self._sample.truth, None
        if truth is not None and not self._excerpt:
            ari = float(adjusted_rand_score(truth[truth >= 0], placed.labels[truth >= 0]))
        return self._source.view(placed, other.predictor.stability_, ari)

    def _outliers(self, limit: int | None) -> list[OutlierExplanation]:
        sample, (labels, _, scores) = self._sample, self._placed
        known = None if np.isnan(scores).all() else scores
        return explain_outliers(sample.features, sample.X, labels, known, self._metric, limit, self._weights)

    def _alternatives(self) -> list[dict[str, Any]]:
        """How the levels compare, if a range or a least size left a choice among them."""
        predictor = self._fit.predictor
        if not isinstance(predictor, OfTree):
            return []
        asked, cut = (settings := predictor.get_params())["n_clusters"], predictor._tree_cut()[0]
        if isinstance(asked, tuple):
            return cut.compared(range(asked[0], asked[1] + 1))
        return cut.compared(cut.tree.views) if asked is None and settings["min_size"] else []

    def _facts(self, outlier_limit: int | None) -> dict[str, Any]:
        clusters = [each.as_json() for each in self._descriptions]
        outliers = [each.as_json() for each in self._outliers(outlier_limit)]
        earlier, names = self._fit.request.earlier, self._settled.edits.names
        outliers = [each | {"nearest_cluster_name": names.get(each["nearest_cluster"])} for each in outliers]
        names = {**(earlier._edits.names if earlier else {}), **names}
        if excerpt := self._excerpt:
            clusters = [c | {"typical_rows": excerpt.rows[c["typical_rows"]].tolist()} for c in clusters]
            outliers = [each | {"row": int(excerpt.rows[each["row"]])} for each in outliers]
        return {
            "source": self._run.parts.name,
            "method": self._method,
            "n_rows": self._run.parts.n_rows,
            "n_clusters": self.n_clusters,
            "n_outliers": int(self._counts[-1]),
            "verdict": self.verdict,
            "verdict_text": verdict_text(self.verdict, self.n_clusters, (c["stability"] for c in clusters)),
            "ari": self.ari,
            "sample": {"n_rows": len(excerpt.rows), "note": excerpt.note} if excerpt else None,
            "views": self._views,
            "alternatives": (alternatives := self._alternatives()),
            "level_text": level_text(alternatives, getattr(self._fit.predictor, "min_size", None)),
            "changes": [
                {"cluster": c.cluster, "name": names.get(c.cluster)} | c._asdict() for c in self._changes
            ],
            "clusters": clusters,
            "outliers": outliers,
            "columns": [asdict(decision) for decision in self._sample.decisions],
            "warnings": list(self._warnings),
        }

    @cached_property
    def _shown(self) -> tuple[Layout, View, list[View]]:
        """The layout, the chosen view and the others: the sums behind the report."""
        # The layout limits BLAS for the whole process. Rounding must not depend on when it does.
        with stage("Making the report"), one_blas_thread(), meanwhile(lambda: self._layout, self._run.n_jobs):
            chosen = View(self._placed, self._descriptions, self._profile, self.ari)
            counts = (
                other_counts(self._views, self.n_clusters) if isinstance(self._fit.predictor, OfTree) else []
            )
            others = []
            for count in counts:
                with suppress(InputError):  # Too few rows for so many segments.
                    view = self._cut(count)
                    # A budget of outliers may take a whole cluster, and leave a view that is there already.
                    if len(view.descriptions) == count:
                        others.append(view)
        return self._layout, chosen, others

    def _report(self) -> str:
        from formicary._report.page import render_report

        return render_report(self._source, *self._shown, self._title, self.verdict, self._notes)

    def _picture(self) -> bytes:
        from formicary.plot._drawing import save_map

        save_map(self._layout, png := io.BytesIO(), self._title, self.verdict, self._descriptions)
        return png.getvalue()
