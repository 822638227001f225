"""Texts as vectors, by WordLlama's table of token vectors. Its wheel holds the table, so nothing is fetched.

The package itself is never imported: that would set up logging, and its loader turns to the network.
"""

import hashlib
import itertools
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from formicary._core.errors import InputError

NAME, LENGTH = "wordllama", 256
INSTALL = 'pip install ".[text]"'
_TOKENIZER, _TABLE = "tokenizers/l2_supercat_tokenizer_config.json", "weights/l2_supercat_256.safetensors"


def is_installed() -> bool:
    """Whether the extra `text` is there."""
    return find_spec("wordllama") is not None


class WordLlama:
    """A text is the mean of its tokens' vectors. The `revision` is a hash of the table and the tokenizer."""

    name = NAME

    def __init__(self) -> None:
        if (spec := find_spec("wordllama")) is None:
            raise InputError(f"To cluster text, install the extra for it. In formicary's folder: {INSTALL}")
        from safetensors.numpy import load
        from tokenizers import Tokenizer

        folder = Path(str(spec.origin)).parent
        tokenizer, table = (folder / _TOKENIZER).read_bytes(), (folder / _TABLE).read_bytes()
        self.revision = hashlib.sha256(tokenizer + table).hexdigest()[:12]
        parsed: Any = Tokenizer.from_str(tokenizer.decode())
        # From tokenizers 1.0, only a compiled one encodes. transformers still needs an earlier version.
        self._tokenizer = parsed.compile() if hasattr(parsed, "compile") else parsed
        self._encoded_word = lru_cache(maxsize=2**16)(self._encoded)
        self._table = load(table)["embedding.weight"].astype(np.float32)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        # One at a time, since a batch starts threads that a forked child would wait for.
        tokens = [self._tokens(text.lower()) for text in texts]
        starts = np.cumsum([0, *map(len, tokens)])
        ids = np.fromiter(itertools.chain.from_iterable(tokens), np.int32, starts[-1])
        shape = len(tokens), len(self._table)
        return scipy.sparse.csr_array((np.ones(len(ids), np.float32), ids, starts), shape) @ self._table

    def _tokens(self, text: str) -> list[int]:
        """No token spans a single space, so words are looked up. A "<" may begin a special token."""
        words = text.split(" ")
        if not text.isascii() or "<" in text or not all(words):
            return self._encoded(text)
        return list(itertools.chain.from_iterable(map(self._encoded_word, words)))

    def _encoded(self, text: str) -> list[int]:
        """An empty text is the token for the unknown."""
        return self._tokenizer.encode(text, add_special_tokens=False).ids or [0]
