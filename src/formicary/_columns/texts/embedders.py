"""What turns texts into vectors, and which one to take."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from formicary._columns.texts import transformer, wordllama
from formicary._columns.texts.languages import named
from formicary._columns.texts.transformer import SIF, unit
from formicary._core.errors import InputError
from formicary._core.options import option

_WITH_WORDS = f"+{wordllama.NAME}"
ENGLISH = f"sentence-transformers/all-MiniLM-L6-v2{_WITH_WORDS}"
MULTILINGUAL = f"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2{SIF}"
# The languages that the multilingual model was trained on, by its model card. Bosnian is read as Croatian.
_MULTILINGUAL_READS = re.compile(
    "ar|bg|bs|ca|cs|da|de|el|en|es|et|fa|fi|fr|gl|gu|he|hi|hr|hu|hy|id|it|ja|ka|ko|ku|lt|lv|mk|mn|mr|ms|my|nl|"
    "nn|no|pl|pt|ro|ru|sk|sl|sq|sr|sv|th|tr|uk|ur|vi|zh"
)
# So many texts that an embedder cannot read make a cluster of their own; so many more spoil the whole.
_SOME, _MANY = 0.05, 0.2


class Embedder(Protocol):
    """`revision` changes whenever the vectors would."""

    name: str
    revision: str

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Return a row of float32 for each text, of any length."""


class WithWords:
    """A transformer's vector beside WordLlama's, each at length 1.

    The first follows a sentence's build and the second its rare words, so they err differently.
    """

    def __init__(self, name: str, revision: str | None) -> None:
        self._parts = _opened(name, revision and revision.rpartition("+")[0]), _opened(wordllama.NAME, None)
        self.name, self.revision = name + _WITH_WORDS, "+".join(each.revision for each in self._parts)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return np.hstack([unit(each(texts)) for each in self._parts])


def full_name(given: str | os.PathLike[str]) -> str:
    """Return what a user gave as "wordllama", a folder's absolute path, or a name on the hub with its owner.

    >>> full_name("WordLlama"), full_name("all-mpnet-base-v2")
    ('wordllama', 'sentence-transformers/all-mpnet-base-v2')
    """
    if not isinstance(given, str | os.PathLike) or not str(given).strip():
        raise InputError(
            f"{option('embedder')} is wordllama, a model's name on the hub, or a folder, not {given!r}."
        )
    if isinstance(given, str) and given.strip().lower() == wordllama.NAME:
        return wordllama.NAME
    for suffix in (_WITH_WORDS, SIF):
        if isinstance(given, str) and given.endswith(suffix):
            return full_name(given.removesuffix(suffix)) + suffix
    folder, name = Path(os.path.expanduser(given)), str(given).strip()
    if folder.exists() or not (isinstance(given, str) and re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name)):
        return str(folder.resolve())
    return name if "/" in name else f"sentence-transformers/{name}"


def _opened(name: str, revision: str | None) -> Embedder:
    if name.endswith(_WITH_WORDS):
        return WithWords(name.removesuffix(_WITH_WORDS), revision)
    # A folder's model may be trained again while this process lives.
    files = Path(name.removesuffix(SIF)).glob("*") if Path(name).is_absolute() else ()
    return _loaded(name, revision, max((each.stat().st_mtime_ns for each in files), default=0))


@lru_cache(maxsize=4)
def _loaded(name: str, revision: str | None, changed: int) -> Embedder:
    if name.endswith(SIF):
        return transformer.Weighted(name.removesuffix(SIF), revision)
    return wordllama.WordLlama() if name == wordllama.NAME else transformer.Transformer(name, revision)


def embedder(name: str, revision: str | None = None) -> Embedder:
    """Return the embedder of a full name, which must be at this `revision` if one is given."""
    found = _opened(name, revision)
    if revision not in (None, found.revision):
        raise InputError(
            f"The model embedded its texts with {name} at revision {revision}, but that is now at "
            f"{found.revision}. Put the earlier one back, or cluster again."
        )
    return found


def default_for(shares: Mapping[str, float], subject: str) -> tuple[str, str | None]:
    """Return the best installed embedder for texts with these shares of languages, and any warning."""
    foreign = {code: share for code, share in shares.items() if code != "en"}
    if sum(foreign.values()) < _SOME:
        return ENGLISH if transformer.is_installed() else wordllama.NAME, None
    if transformer.is_installed():
        unread = {code: share for code, share in foreign.items() if not _MULTILINGUAL_READS.fullmatch(code)}
        warning = (
            f"{_found(unread, subject)}, which the embedder was not trained on. Those topics will be poor, "
            f"unless {option('embedder')} names a model that was."
        )
        return MULTILINGUAL, warning if sum(unread.values()) >= _SOME else None
    problem = (
        f"{_found(foreign, subject)}, and the installed embedder reads only English. For one that reads 50 "
        f"languages, run this in formicary's folder: {transformer.INSTALL}"
    )
    if sum(foreign.values()) >= _MANY:
        raise InputError(
            f"{problem}\nTo go on regardless, with poor topics, give {option('embedder', 'wordllama')}."
        )
    return wordllama.NAME, problem


def _found(shares: Mapping[str, float], subject: str) -> str:
    """A language far rarer than the commonest is likely a misreading, and is not named."""
    codes = [code for code, share in shares.items() if share >= _SOME * max(shares.values())]
    return f"{sum(shares.values()):.0%} of the texts in {subject} are in {named(codes)}"
