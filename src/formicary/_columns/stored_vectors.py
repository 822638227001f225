"""The vectors of a table's texts in a results folder, so that an edit or a refit need not embed them again.

The file is a .npy of int16. Each row is a hash of the embedder's revision and a text, and then its vector.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from formicary._columns.features import Column
from formicary._columns.kinds.text import Embedded, Text
from formicary._columns.prepared import Prepared
from formicary._columns.texts.passages import distinct_texts
from formicary._columns.texts.vectors import KEY_BYTES
from formicary._core.places import Place

VECTORS_FILE = "text-vectors.npy"
_START = KEY_BYTES // 2


def embeds_text(columns: Iterable[Column]) -> bool:
    """Whether a result with these columns has such a file."""
    return any(isinstance(column, Embedded) for column in columns)


def write_vectors(prepared: Prepared, path: Path) -> None:
    """Write those of this table's own texts, and none that the model has placed since."""
    vectors = next(column.vectors for column in prepared.encoder.columns if isinstance(column, Embedded))
    texts = [feature for feature in prepared.features if isinstance(feature, Text)]
    passages = (each for text in texts for each in distinct_texts(text.values))
    known = {vectors.key(each.text): each.vector for each in passages if each.vector is not None}
    keys = np.frombuffer(b"".join(known), np.int16).reshape(-1, _START)
    with path.open("wb") as file:
        np.save(file, np.column_stack([keys, np.array(list(known.values()), np.int16)]))


def seed_vectors(columns: Iterable[Column], folder: Place) -> None:
    """Give a model's columns the vectors in a folder. They only save time, so a bad file counts as none."""
    if not (embedded := [column for column in columns if isinstance(column, Embedded)]):
        return
    try:
        with (folder / VECTORS_FILE).open("rb") as file:
            rows = np.lib.format.read_array(file, allow_pickle=False)
    except (OSError, ValueError):
        return
    for column in embedded:
        if rows.dtype == np.int16 and rows.shape[1:] == (_START + len(column.mean),):
            column.vectors.known |= {row[:_START].tobytes(): row[_START:] for row in rows}
