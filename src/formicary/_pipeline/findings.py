"""What is worked out about a labelled table, each on first use: descriptions, warnings, map and report."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from formicary._columns.again import unused_features
from formicary._core.errors import InputError
from formicary._core.files import identity_of
from formicary._core.labels import UNSTEADY, OfTree, Placement
from formicary._core.options import option
from formicary._core.progress import stage
from formicary._core.threads import meanwhile, one_blas_thread
from formicary._explanation.clusters import ClusterDescription, describe_clusters, with_names
from formicary._explanation.cures import Mender
from formicary._explanation.outliers import OutlierExplanation, explained
from formicary._explanation.profile import Profile, profile
from formicary._explanation.verdict import doubts, level_text, suspicious_clusters, verdict_text
from formicary._files.table import counted
from formicary._geometry.rows import centers
from formicary._map.layout import Layout, lay_out
from formicary._outcomes.rates import HeldOut
from formicary._pipeline import labeling, marks
from formicary._pipeline.fitting import outlier_count
from formicary._pipeline.folder import labels_name
from formicary._pipeline.following import Change, changes
from formicary._pipeline.model import Model
from formicary._pipeline.moves import by_key, counted_moves, moves_facts
from formicary._pipeline.result import Result
from formicary._pipeline.summary import summary
from formicary._report.levels import Levels, Recut, levels_of, offered
from formicary._report.views import About, Excerpt, Source, View
from formicary._rollup.telling import rollup_facts

_NOTE = (
    "The sizes of the clusters, the number of outliers and any ARI are of all {:,} rows. The descriptions, "
    "typical rows, map, charts and notes on the columns come from a sample of {:,} rows, which includes "
    "every cluster and the outliers that score highest."
)
_WEIGHTED = (
    "The fit, the shares and the profile are weighted by {}. Counts of rows are not, and nor are the charts "
    "or the figures that describe each cluster."
)


class Findings:
    """It reads a result's sample, the sample's placement, and the exact counts of the whole table."""

    def __init__(self, result: Result, labeled: labeling.Labeled) -> None:
        self.result, self._run, self._model = result, result.run, result.model
        self.sample, self.placed, self.counts = labeled[:3]
        self._fair_outliers, self._weighed = labeled.fair_outliers, labeled.weighed
        model, verdict = result.model, result.model.record.verdict
        is_sliced = verdict == "separate" and model.edits.slices_a_group(model.n_fitted)
        self.verdict, self.ari = "overlapping" if is_sliced else verdict, labeled.ari
        self.n_clusters = int(np.count_nonzero(self.counts[:-1]))
        self.input = identity_of(self.sample.table.path)
        self._title, self._metric, self._weights = str(model.record.source), model.metric, self.sample.weights

    @property
    def counted(self) -> Model:
        """The model with the size of every cluster."""
        sizes = {number: int(self.counts[number]) for number in np.flatnonzero(self.counts[:-1]).tolist()}
        return replace(self._model, record=replace(self._model.record, sizes=sizes))

    @cached_property
    def settled(self) -> Model:
        """The model with a name, a size and a centre for every cluster."""
        model, X = self.counted, self.sample.X
        names = {each.cluster: each.name for each in self._descriptions}
        means = centers(X, np.ones(len(X)), self.placed.labels + 1)[1:]
        record = replace(model.record, centers={number: means[number] for number in model.record.sizes})
        return replace(model, edits=replace(model.edits.keeping_names(names), names=names), record=record)

    @property
    def table(self) -> Any:
        """Every row, with its results."""
        model = self.settled if self._model.edits.named else self._model
        if self._run.in_parts:
            return labeling.every_row(self._run, model)
        return model.with_results(self.sample.table.cells, self.placed)

    @cached_property
    def profile_frame(self) -> pl.DataFrame:
        return self._profile.frame(self.settled.edits.names, self.counts, self._weighed)

    def summary(self) -> str:
        return summary(self.facts(outlier_limit=5), self._source.statuses.count("used"))

    def as_json(self) -> dict[str, Any]:
        return self.facts(labeling.LISTED_OUTLIERS if self._excerpt else None)

    @cached_property
    def _source(self) -> Source:
        sample, sampled = self.sample, self._run.prepared.table.rows
        everyone = np.flatnonzero(np.isin(sample.table.rows, sampled)) if self._run.in_parts else None
        table = sample.table.cells, sample.features, sample.decisions, sample.X, self._weights, self._metric
        ignored, file = unused_features(sample), labels_name(self._run.in_parts)
        weights = self._model.row_weights(sample.table) if self._run.in_parts else self._run.row_weights
        return Source(*table, self._excerpt, everyone, ignored, file, weights, held_out=self._held_out)

    @cached_property
    def _profile(self) -> Profile:
        source, n_jobs = self._source, self._run.n_jobs
        features, labels = [*source.features, *source.ignored], self.placed.labels
        measured = profile(features, labels, source.everyone, n_jobs, self._fair_outliers, source.row_weights)
        return measured._replace(wording=source.wording)

    @cached_property
    def _held_out(self) -> HeldOut | None:
        return HeldOut.of(self._run.prepared, self.sample)

    @cached_property
    def _suspicious(self) -> list[int]:
        return suspicious_clusters(self.sample.X, self.placed.labels, self.counts, self._metric)

    @cached_property
    def warnings(self) -> list[str]:
        """The notes on reading, and then the doubts about the result."""
        request, flagged, budget = self._run.request, self.counts[-1], option("outliers")
        present = np.flatnonzero(self.counts[:-1]).tolist()
        notes = [*self.sample.notes, *doubts([], self._suspicious)]
        n_rows = self._run.parts.n_rows
        if request.outliers is not None and (asked := outlier_count(request.outliers, n_rows)) != flagged:
            cause = "rows tie for the last places" if asked > flagged else "the method places no more"
            notes.append(f"{budget} asks for {counted(asked, 'row')}, but has {flagged:,}: {cause}.")
        if request.outliers and (lost := len(self._model.numbers) - self.n_clusters) and not request.earlier:
            notes.append(f"{budget} takes every row of {counted(lost, 'cluster')}, leaving {len(present)}.")
        least = min(self.counts[present].tolist(), default=0)
        if 0 < least < (self._model.record.settings.get("min_size") or 0):
            notes.append(f"One cluster is left with {counted(least, 'row')}, under {option('min_size')}.")
        steadiness = self._model.stabilities if self.n_clusters > 1 else {}
        return [*notes, *doubts([n for n in present if steadiness.get(n, 1) < UNSTEADY], [])]

    @cached_property
    def _changes(self) -> list[Change]:
        if (earlier := self._run.request.earlier) is None:
            return []
        sample, labels = self.sample, self.placed.labels
        return changes(earlier.record, earlier.numbers, self.counts, sample.X, labels, sample.encoder)

    @property
    def _notes(self) -> list[str]:
        """Any query, the warnings, and the changes since an earlier model, for the report."""
        read = [f"The rows are those of the query: {query}"] if (query := self.sample.table.query) else []
        changes = (f"Cluster {c.cluster} {c.text}." for c in self._changes if c.changes)
        return [*read, *self.warnings, *changes]

    @cached_property
    def placement(self) -> Placement:
        return labeling.every_placement(self._run, self._model) if self._run.in_parts else self.placed

    @cached_property
    def _excerpt(self) -> Excerpt | None:
        """How the sample stands for the table, if it is not the whole of it."""
        labels, n_rows = self.placed.labels, self._run.parts.n_rows
        if len(labels) == n_rows:
            return None
        weights = self.counts[labels] / np.bincount(labels + 1)[labels + 1]
        return Excerpt(self.sample.table.rows - 1, weights, _NOTE.format(n_rows, len(labels)))

    @cached_property
    def _descriptions(self) -> list[ClusterDescription]:
        labels, edits, steadiness = self.placed.labels, self._model.edits, self._model.stabilities
        stability = np.array([steadiness.get(each, np.nan) for each in range(len(self.counts))])
        # A name that was made for an earlier model's rows may not be true of these.
        earlier = edits.names if self._run.request.earlier else {}
        names = {n: name for n, name in edits.names.items() if n in edits.named or n not in earlier}
        stands_for = self._excerpt.weights if self._excerpt else None
        found = describe_clusters(self.sample.features, labels, stability, self._weights, stands_for, earlier)
        found = with_names(found, names)
        found = [replace(each, suspicious=each.cluster in self._suspicious) for each in found]
        found = self._excerpt.resized(found, labels) if self._excerpt else found
        if (weighed := self._weighed) is None:
            return found
        return [replace(each, share=float(weighed[each.cluster] / weighed.sum())) for each in found]

    @cached_property
    def movers(self) -> pl.DataFrame | None:
        """Each key, with the cluster that it went `from` and `to` since an earlier run."""
        if self._run.before is None:
            return None
        now = labeling.every_key(self.result, str(self.sample.options.key))
        assert not isinstance(now, str)
        return by_key(self._run.before.rows, now)

    @cached_property
    def _about_rows(self) -> dict[str, Any]:
        """What the JSON and the report say of a roll-up, of weights and of moves."""
        options, rollup, movers = self.sample.options, self._run.rollup, self.movers
        weight = options.row_weight
        return {
            "rollup": rollup and rollup_facts(rollup, self._run.parts.n_rows),
            "row_weight": None
            if weight is None
            else {"column": str(weight), "text": _WEIGHTED.format(weight)},
            "moves": None if movers is None else moves_facts(counted_moves(movers), str(options.key)),
        }

    @cached_property
    def layout(self) -> Layout:
        used = (each for each in self.sample.features if self._weights.get(each.name))
        places = next((each.values for each in used if each.kind == "position"), None)
        with stage("Laying out the map"):
            layout = lay_out(self.sample.X, self.placed.labels, self._metric, self._run.seed, places)
        return replace(layout, n_rows=self._run.parts.n_rows, n_outliers=int(self.counts[-1]))

    @property
    def _views(self) -> list[int]:
        return [int(count) for count in getattr(self._model.predictor, "views_", [self.n_clusters])]

    @cached_property
    def _recuts(self) -> list[Recut]:
        """The levels that the report offers. A model without the rows of the fit places none of them."""
        if not self._model.has_tree:
            return []
        bare, found = replace(self._model, predictor=self._model.predictor._without_rows()), []
        for count in offered(bare.n_unsplit, self._views, self._run.parts.n_rows):
            with suppress(InputError):  # Too few rows for so many clusters.
                other = bare.recut(count)
                numbers = marks.landmark_numbers(other.predictor, other.edits)
                names = other.edits.keeping_names(other.edits.named).names
                found.append(Recut(numbers, other.stabilities, other.record.verdict, names))
        return found

    @cached_property
    def _finest(self) -> np.ndarray | None:
        """The sample's labels at the finest of those levels."""
        if not self._recuts:
            return None
        other = self.result.at_cut(self._model.recut(len(np.unique(self._recuts[-1].numbers))))
        return other.model.place(self.sample.X, None, other.unedited).labels

    @cached_property
    def _mender(self) -> Mender:
        sample, place = self.sample, None if self._model.inability else self._model.place
        return Mender(sample.features, sample.encoder, sample.X, self.placed.labels, place, self._metric)

    def _outliers(self, limit: int | None) -> list[OutlierExplanation]:
        return explained(self._mender, self.placed.outlier_scores, limit)

    @property
    def reasons(self) -> dict[int, str]:
        """Why each outlier of the sample is one, by its position in the whole table."""
        rows = self._excerpt.rows if self._excerpt else range(len(self.sample.X))
        return {int(rows[each.row]): each.text for each in self._outliers(None)}

    def _alternatives(self) -> list[dict[str, Any]]:
        """How the levels compare, if a range or a least size left a choice among them."""
        predictor = self._model.predictor
        if not isinstance(predictor, OfTree):
            return []
        asked, cut = (settings := predictor.get_params())["n_clusters"], predictor._tree_cut()[0]
        if isinstance(asked, tuple):
            return cut.compared(range(asked[0], asked[1] + 1))
        return cut.compared(cut.tree.views) if asked is None and settings["min_size"] else []

    def facts(self, outlier_limit: int | None) -> dict[str, Any]:
        clusters = [each.as_json() for each in self._descriptions]
        outliers = [each.as_json() for each in self._outliers(outlier_limit)]
        earlier, names = self._run.request.earlier, self.settled.edits.names
        outliers = [each | {"nearest_cluster_name": names.get(each["nearest_cluster"])} for each in outliers]
        names = {**(earlier.edits.names if earlier else {}), **names}
        if excerpt := self._excerpt:
            clusters = [c | {"typical_rows": excerpt.rows[c["typical_rows"]].tolist()} for c in clusters]
            outliers = [each | {"row": int(excerpt.rows[each["row"]])} for each in outliers]
        if (weighed := self._weighed) is not None:
            clusters = [each | {"weight": float(weighed[each["cluster"]])} for each in clusters]
        stabilities = [each["stability"] for each in clusters]
        return {
            "source": self._run.parts.name,
            "method": self._model.method,
            "n_rows": self._run.parts.n_rows,
            "n_clusters": self.n_clusters,
            "n_outliers": int(self.counts[-1]),
            "verdict": self.verdict,
            "verdict_text": verdict_text(self.verdict, self.n_clusters, stabilities, self.sample.decisions),
            "ari": self.ari,
            "sample": {"n_rows": len(excerpt.rows), "note": excerpt.note} if excerpt else None,
            "views": self._views,
            "alternatives": (alternatives := self._alternatives()),
            "level_text": level_text(alternatives, getattr(self._model.predictor, "min_size", None)),
            "changes": [
                {"cluster": c.cluster, "name": names.get(c.cluster)} | c._asdict() for c in self._changes
            ],
            **self._about_rows,
            "clusters": clusters,
            "outcome": self._held_out and self._held_out.facts(self.placed.labels),
            "outliers": outliers,
            "columns": [asdict(decision) for decision in self.sample.decisions],
            "warnings": list(self.warnings),
        }

    @contextmanager
    def summing_meanwhile(self) -> Iterator[None]:
        """Grow the report's other levels and sum its profile on another thread. Both free the GIL."""
        _ = self._model.stabilities  # These grow the tree too, which one thread does at a time.
        # The layout limits BLAS for the whole process. Rounding must not depend on when it does.
        with one_blas_thread(), meanwhile(lambda: (self._finest, self._profile), self._run.n_jobs):
            yield

    @cached_property
    def levels(self) -> Levels:
        """The sums behind the report."""
        sample, labels = self.sample, self.placed.labels
        with stage("Making the report"), one_blas_thread():
            with self.summing_meanwhile():
                _ = self.layout, self._descriptions
            saved = View(sample.features, labels, self._descriptions, self._profile, self.verdict, self.ari)
            return levels_of(self._source, saved, self._recuts, self._finest, sample.truth)

    def report(self) -> str:
        from formicary._report.page import MOST_EXPLAINED, render_report

        levels, outliers = self.levels, self._outliers(MOST_EXPLAINED)
        about = About(**self._about_rows, earlier_names=self._model.record.earlier_names)
        return render_report(
            self._source, self.layout, self.placed, levels, outliers, self._title, self._notes, about
        )

    def picture(self) -> bytes:
        from formicary.plot._drawing import save_map

        png = io.BytesIO()
        save_map(self.layout, png, self._title, self.verdict, self._descriptions, self.sample.decisions)
        return png.getvalue()
