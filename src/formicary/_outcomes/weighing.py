"""Before the encoder is learnt: how much each column tells of the outcome, and whether one gives it away."""

from collections.abc import Mapping, Sequence

import numpy as np

from formicary._columns.encoder import unweighted
from formicary._columns.features import Feature
from formicary._columns.learning import learn_encoder
from formicary._columns.prepared import ColumnOptions
from formicary._columns.values import ValueReader
from formicary._columns.words import percent
from formicary._core.options import option
from formicary._files.table import quoted
from formicary._outcomes.learners import Examples, fit_panel
from formicary._outcomes.reading import read_outcome

# A column counts from this share of the strongest one's strength, which is 1% of its variance.
_WEAK, _MOST_COLUMNS = 0.1, 50
# If the columns that count make fewer different rows than this, the others stay too, for the finer levels.
_FEWEST_PATTERNS = 100
# A column gives the outcome away if it alone accounts for this share of the variance.
_GIVEAWAY = 0.8


def outcome_weights(
    seed: int,
    n_jobs: int | None,
    reader: ValueReader,
    options: ColumnOptions,
    features: Sequence[Feature],
    given: Mapping[str, float],
) -> dict[str, float]:
    """Weigh the features, unless they tell nothing. `given` are the user's weights, and 0 for any left out.

    Each is then as wide as its effect on the outcome, so that rows which are near have like outcomes.
    """
    outcome = read_outcome(reader, options, features)
    offered = {each.name: each for each in features if given.get(each.name, 1)}
    encoder = learn_encoder(list(offered.values()), options.scale, dict.fromkeys(offered, 1), None)
    columns, examples = encoder.columns, Examples.of(outcome, len(encoder.weights))
    values = [offered[column.name].values[examples.rows] for column in columns]
    for column, each in zip(columns, values, strict=True):
        if (share := _told_alone(unweighted([column], [each]), examples)) >= _GIVEAWAY:
            reader.notes[column.name, "outcome"] = (
                f"The column {quoted(column.name)} gives {quoted(outcome.name)} away: alone it accounts for "
                f"{percent(share)} of its variance. If it is only known once the outcome is, give "
                f"{option('ignore', list(column.sources))}."
            )
    X, widths = encoder.matrix(values), [column.width for column in columns]
    panel = fit_panel(X, widths, examples, seed, n_jobs)
    if not panel.predicts:
        return {}
    strengths = panel.strengths / panel.strengths.max()
    counts = strengths >= max(_WEAK, np.sort(strengths)[-_MOST_COLUMNS:][0])
    rest = _WEAK / 2 * (len(np.unique(X[:, np.repeat(counts, widths)], axis=0)) < _FEWEST_PATTERNS)
    weights = np.where(counts, strengths, rest) / panel.units[np.cumsum(widths) - 1]
    return {
        each.name: float(f"{weight:.3g}")
        for each, weight in zip(columns, weights / weights.max(), strict=True)
    }


def _told_alone(block: np.ndarray, examples: Examples) -> float:
    """The share of the variance in every other row that a small tree on the rest accounts for.

    A missing cell is a value of its own here, since a column may be filled in only for those who left.
    """
    from sklearn.tree import DecisionTreeRegressor

    _, targets, weights = examples
    block = np.nan_to_num(block, nan=-1e30).clip(-1e30, 1e30)
    tree = DecisionTreeRegressor(max_leaf_nodes=32, min_samples_leaf=3, random_state=0)
    guesses = tree.fit(block[::2], targets[::2], weights[::2]).predict(block[1::2])
    targets, weights = targets[1::2], weights[1::2]
    total = weights @ np.square(targets - np.average(targets, axis=0, weights=weights)).sum(axis=1)
    missed = weights @ np.square(targets - guesses.reshape(targets.shape)).sum(axis=1)
    return float(1 - missed / total) if total > 1e-9 else 0.0
