"""Texts embedded once: in batches, with a progress bar, and kept by a hash of the text and the embedder."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from formicary._columns.texts import wordllama
from formicary._columns.texts.embedders import Embedder, embedder, unit
from formicary._core.options import option
from formicary._core.progress import announce, stage

# Vectors are held as whole multiples of 1 / GRAIN. Their products are then exact, whatever the batch.
GRAIN = 2**14
_BATCH_CHARACTERS = 50_000
# A stream of new rows must not fill the memory: so many vectors take 200 MB.
_MOST_KEPT = 200_000
# The pace is judged after the first of these, in seconds, and a job longer than the second is announced.
_TRIAL, _LONG = 5, 600
KEY_BYTES = 16


class Vectors:
    """The vectors of one embedder at one revision. It is loaded only when a text is not `known`."""

    def __init__(self, name: str, revision: str, loaded: Embedder | None = None) -> None:
        self.name, self.revision, self._loaded = name, revision, loaded
        self.known: dict[bytes, np.ndarray] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker is sent only the names."""
        return Vectors, (self.name, self.revision)

    def key(self, text: str) -> bytes:
        """What a text's vector is known by. No other embedder's has the same."""
        return hashlib.blake2b(f"{self.revision} {text}".encode(), digest_size=KEY_BYTES).digest()

    def of(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Return the vector of each of some distinct texts, as int16 of length GRAIN."""
        keys = dict(zip(texts, map(self.key, texts), strict=True))
        found = {text: self.known[key] for text, key in keys.items() if key in self.known}
        if fresh := [text for text in texts if text not in found]:
            self._loaded = self._loaded or embedder(self.name, self.revision)
            for text, vector in _embedded(self._loaded, fresh):
                found[text] = vector
                if len(self.known) < _MOST_KEPT:
                    self.known[keys[text]] = vector
        return [found[text] for text in texts]


def _embedded(embed: Embedder, texts: Sequence[str]) -> Iterator[tuple[str, np.ndarray]]:
    """Texts of like length share a batch. The time goes with the number of characters."""
    texts = sorted(texts, key=lambda text: (-len(text), text))
    ends = np.cumsum([len(text) + 1 for text in texts])
    cuts = np.flatnonzero(np.diff(ends // _BATCH_CHARACTERS, append=-1)) + 1
    started, start, is_judged = time.monotonic(), 0, False
    with stage("Embedding the texts", int(ends[-1])) as advance:
        advance(0)  # The time left is reckoned from two readings.
        for end in cuts.tolist():
            vectors = unit(embed(batch := texts[start:end]))
            yield from zip(batch, (vectors * GRAIN).round().astype(np.int16), strict=True)
            advance(sum(map(len, batch)) + len(batch))
            start, spent = end, time.monotonic() - started
            if not is_judged and spent >= _TRIAL:
                is_judged = True
                _tell_if_long(spent * ends[-1] / ends[end - 1], len(texts), embed.name)


def _tell_if_long(seconds: float, n_texts: int, name: str) -> None:
    if seconds > _LONG:
        faster = f" {option('embedder', 'wordllama')} is far faster, but reads only English."
        announce(
            f"Embedding {n_texts:,} texts with {name} will take about {seconds / 60:,.0f} minutes."
            + faster * (name != wordllama.NAME)
        )
