"""The directions in which texts differ most, apart from those that only tell their language."""

from collections.abc import Sequence

import numpy as np

from formicary._colony.constants import FEW_COLUMNS
from formicary._columns.texts.languages import languages_of

# Texts from a small vocabulary fill few components. More would pass for a wide table, which is cut finer.
_COMPONENTS, _VARIANCE, _COMPARED_TEXTS = 50, 0.9, 2_000
# Fewer texts in a language make no cluster of their own, and give no sure direction.
_FEWEST_TEXTS, _LEAST_SHARE = 20, 0.05
# Texts with a higher cosine than this say much the same.
_SAME_MEANING = 0.6


def leading_components(vectors: np.ndarray, mean: np.ndarray, tongues: np.ndarray) -> np.ndarray:
    """Return up to 50 orthonormal columns, all at right angles to the columns of `tongues`."""
    offsets, unwanted = vectors - mean, np.linalg.qr(tongues)[0]
    offsets -= offsets @ unwanted @ unwanted.T
    sizes, axes = np.linalg.eigh(offsets.T @ offsets)
    enough = np.count_nonzero(sizes[::-1].cumsum() < _VARIANCE * sizes.sum()) + 1
    count = min(max(enough, FEW_COLUMNS), _COMPONENTS, (sizes > 1e-6 * sizes[-1]).sum())
    return axes[:, ::-1][:, : max(count, 1)]


def language_directions(texts: Sequence[str], vectors: np.ndarray) -> np.ndarray:
    """Return a column for each language: how its texts lie from those of like meaning in the commonest.

    Even a multilingual model keeps translations a little apart, which would cut a narrow topic in two. A
    language whose texts mostly have no such match is about other things, and gets no column.
    """
    step = len(texts) // _COMPARED_TEXTS + 1
    languages, vectors = np.array(languages_of(texts[::step])), vectors[::step]
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    codes, counts = np.unique(languages[languages != ""], return_counts=True)
    is_common = counts >= max(_FEWEST_TEXTS, _LEAST_SHARE * len(languages))
    groups = [vectors[languages == code] for code in codes[is_common][np.argsort(-counts[is_common])]]
    found = []
    for own in groups[1:]:
        cosines = own @ groups[0].T
        if (is_matched := cosines.max(axis=1) > _SAME_MEANING).mean() > 0.5:
            found.append((own - groups[0][cosines.argmax(axis=1)])[is_matched].mean(axis=0))
    return np.reshape(found, (len(found), vectors.shape[1])).T
