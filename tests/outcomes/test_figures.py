"""The rates against SciPy and against chance, and the contributions against the trees' own predictions."""

import numpy as np
import pytest
from scipy import stats

from formicary._outcomes import learners, wording
from formicary._outcomes.rates import HeldOut
from formicary._outcomes.reading import Outcome


def measured(values, labels, classes=(), weights=None):
    values, rows = np.asarray(values, float).reshape(len(labels), -1), np.arange(len(labels))
    weights = np.ones(len(rows)) if weights is None else weights
    return HeldOut(Outcome("y", classes, values, 0.0 * rows, weights), rows).facts(np.asarray(labels))


def test_a_rate_has_the_exact_interval():
    facts = measured([1] * 30 + [0] * 10 + [0] * 60, [0] * 40 + [1] * 60, ("yes",))
    for each, (hits, rows) in zip(facts["clusters"], [(30, 40), (0, 60)], strict=True):
        assert (each["low"], each["high"]) == pytest.approx(stats.binomtest(hits, rows).proportion_ci())
        assert (each["lift"], each["differs"]) == (pytest.approx(hits / rows / 0.3), True)
    assert wording.line(facts, facts["clusters"][0]) == ("0", "", "75%", "59% to 87%", "2.50x", "40")


def test_a_mean_has_about_students_interval_and_a_signed_one_no_ratio():
    values = np.random.default_rng(0).normal(np.repeat([-1, 1], 400))
    facts = measured(values, np.repeat([0, 1], 400))
    first, expected = facts["clusters"][0], stats.ttest_1samp(values[:400], 0).confidence_interval()
    assert (first["low"], first["high"]) == pytest.approx(expected, abs=1e-3)
    assert first["lift"] is None
    assert float(wording.line(facts, first).lift) == pytest.approx(-1, abs=0.1)


def test_weights_count_in_a_rate_but_do_not_narrow_it():
    heavy = measured([1, 1, 0, 0], [0] * 4, ("yes",), np.array([3e3, 3e3, 1e3, 1e3]))["clusters"][0]
    assert heavy["mean"] == 0.75
    assert heavy["high"] - heavy["low"] > 0.85


def test_a_cluster_of_one_row_has_no_figures():
    facts = measured([1, 2, 3, 9], [0, 0, 0, 1])
    assert facts["clusters"][1]["mean"] is None
    assert "too few rows" in wording.summary_lines(facts)[-1]


@pytest.mark.parametrize("kind", ["rate", "rare", "amount"])
def test_noise_seldom_shows_a_lift(kind):
    rng, shown = np.random.default_rng(0), 0
    for _ in range(200):
        values = rng.random(300) < (0.3 if kind == "rate" else 0.04)
        values = values * rng.lognormal(0, 1.5, 300) if kind == "amount" else values
        facts = measured(values, rng.choice(4, 300, p=[0.6, 0.2, 0.15, 0.05]), ("yes",) * (kind != "amount"))
        shown += any(each["differs"] for each in facts["clusters"])
    assert shown <= 10


def test_contributions_go_to_the_columns_that_make_the_outcome():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 4))
    targets = np.c_[X[:, 0], np.sign(X[:, 3])]
    learner = learners._learner(X, targets, np.ones(600), np.array([0, 1, 1, 2]), rng)
    parts = learner.contributions(X)
    assert np.corrcoef(parts[:, 0, 0], targets[:, 0])[0, 1] > 0.97
    assert np.corrcoef(parts[:, 2, 1], targets[:, 1])[0, 1] > 0.97
    assert parts[:, 1].std() < 0.1
    tree = learner.trees[0]
    added = (tree.decision_path(X) @ learners._steps(tree, np.arange(4))).toarray().reshape(600, 4, 2)
    assert added.sum(axis=1) + tree.tree_.value[0, :, 0] == pytest.approx(tree.predict(X))


def test_a_sample_of_a_long_table_keeps_a_rare_outcome_and_its_rate():
    rng = np.random.default_rng(0)
    values = (rng.random((100_000, 1)) < 0.002).astype(float)
    outcome = Outcome("y", ("yes",), values, rng.random(len(values)), np.ones(len(values)))
    rows, _, weights = learners.Examples.of(outcome, 5)
    assert (len(rows), values[rows].sum()) == (10_000, values[outcome.choosing].sum())
    assert np.average(values[rows, 0], weights=weights) == pytest.approx(
        values[outcome.choosing].mean(), 0.05
    )
