"""Texts as vectors, by a sentence-transformers model from the Hugging Face hub or from a folder.

A model is data. Only its settings, vocabulary and safetensors are fetched, and no code of its own is run.
"""

import hashlib
import itertools
import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._core.progress import announce, stage

INSTALL, SIF = 'pip install ".[transformers]"', "+sif"
_FILES = ("*.json", "*.txt", "*.model", "*.safetensors")
_OTHER_RUNTIMES = ("onnx/*", "openvino/*")
# So many tokens keep a processor busy, and texts of nearly one length fill a batch with little padding.
_BATCH_TOKENS = 1_024
# A piece of a long text leaves room for the special tokens, and for a word that was cut to take more.
_SPARE_TOKENS = 8
# A token this likely counts half: Arora et al.'s 0.001, shared among a vocabulary's hundred languages.
_COMMON = 1e-5


def is_installed() -> bool:
    """Whether the extra `transformers` is there."""
    return find_spec("sentence_transformers") is not None


class Transformer:
    """`name` is a folder's absolute path, whose `revision` is a hash of its files; or a name on the hub.

    There a revision is a commit, and the one that is asked for is fetched.
    """

    def __init__(self, name: str, revision: str | None) -> None:
        if not is_installed():
            raise InputError(
                f"The embedder {name} needs sentence-transformers. In formicary's folder: {INSTALL}"
            )
        is_folder = Path(name).is_absolute()
        folder = Path(name) if is_folder else _downloaded(name, revision)
        self.name, self.revision = name, _hash_of(folder) if is_folder else folder.name
        with stage("Loading the embedder"):
            self._model = _loaded(name, folder)
        self._room = self._model.max_seq_length - _SPARE_TOKENS
        self._lock = threading.Lock()  # The tokenizer keeps its settings between calls.

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """A text longer than the model takes is cut into equal pieces, whose vectors are added."""
        with self._lock:
            pieces = sorted(self._pieces(texts), reverse=True)
            found, start = [], 0
            while start < len(pieces):
                size = max(1, _BATCH_TOKENS // pieces[start][0])
                found.append(self._encoded([piece for _, _, piece in pieces[start : start + size]]))
                start += size
        vectors = np.zeros((len(texts), found[0].shape[1]), np.float32)
        np.add.at(vectors, [place for _, place, _ in pieces], np.concatenate(found))
        return vectors

    def _encoded(self, batch: list[str]) -> np.ndarray:
        return unit(self._model.encode(batch, batch_size=len(batch), show_progress_bar=False))

    def _pieces(self, texts: Sequence[str]) -> Iterator[tuple[int, int, str]]:
        """Yield the number of tokens in each piece, the place of its text, and the piece."""
        tokenized = self._model.tokenizer(
            list(texts), add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        for place, (text, spans) in enumerate(zip(texts, tokenized["offset_mapping"], strict=True)):
            count = len(spans) // self._room + 1
            cuts = [0, *(spans[len(spans) * each // count][0] for each in range(1, count)), len(text)]
            for start, end in itertools.pairwise(cuts):
                yield len(spans) // count + 2, place, text[start:end]


class Weighted(Transformer):
    """Common tokens count less, by the smooth inverse frequency of Arora, Liang and Ma (2017).

    The last layer tells what a sentence does, such as ask or complain. So one a third of the way up, where
    the words still tell, is put beside it.
    """

    def __init__(self, name: str, revision: str | None) -> None:
        super().__init__(name, revision and revision.removesuffix(SIF))
        self.name, self.revision = name + SIF, self.revision + SIF
        tokens = json.loads(self._model.tokenizer.backend_tokenizer.to_str())["model"]
        if tokens["type"] != "Unigram":
            raise InputError(f"The tokenizer of {name} does not tell how common words are. Leave out {SIF}.")
        self._weights = np.zeros(len(self._model.tokenizer), np.float32)
        self._weights[: len(tokens["vocab"])] = _COMMON / (_COMMON + np.exp([p for _, p in tokens["vocab"]]))

    def _encoded(self, batch: list[str]) -> np.ndarray:
        tokens = self._model.tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
        weights = self._weights[tokens["input_ids"].numpy()] * tokens["attention_mask"].bool().numpy()
        network = self._model[0].auto_model
        layers = network(**tokens.to(network.device), output_hidden_states=True).hidden_states
        chosen = (layers[at].float().cpu().numpy() for at in (len(layers) // 3, -1))
        return np.hstack([unit(np.einsum("bt,btd->bd", weights, each)) for each in chosen])


def unit(vectors: np.ndarray) -> np.ndarray:
    """Return the rows at length 1."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-30))


def _hash_of(folder: Path) -> str:
    if not any(folder.glob("*.safetensors")):
        raise InputError(f"There is no sentence-transformers model with safetensors weights in {folder}.")
    digest = hashlib.sha256()
    # A model's other modules lie in numbered folders, such as 1_Pooling.
    for path in sorted(path for each in _FILES for at in ("", "[0-9]*/") for path in folder.glob(at + each)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]


def _downloaded(name: str, revision: str | None) -> Path:
    """Return the model's folder in the hub's cache. One that is there needs no network."""
    from huggingface_hub import snapshot_download

    wanted: dict[str, Any] = {"allow_patterns": list(_FILES), "ignore_patterns": list(_OTHER_RUNTIMES)}
    try:
        with _without_their_bars():
            with suppress(FileNotFoundError):
                return Path(snapshot_download(name, revision=revision, local_files_only=True, **wanted))
            files = snapshot_download(name, revision=revision, dry_run=True, **wanted)
            size = sum(each.file_size or 0 for each in files if each.will_download)
            announce(f"Downloading the embedder {name}, {size / 1e6:,.0f} MB. It is kept for later runs.")
            with stage("Downloading the embedder"):
                return Path(snapshot_download(name, revision=revision, **wanted))
    except Exception as error:  # The hub's client raises those of its HTTP library, too.
        way = (
            f"Placing rows needs its revision {revision}: connect, or copy it into the hub's cache (HF_HOME)."
            if revision
            else "Check the name and the connection; or fetch the model elsewhere, and give its folder as "
            f"{option('embedder', 'FOLDER')}. {option('embedder', 'wordllama')} needs no download."
        )
        cause = _first_line(error.__cause__ or error)
        raise InputError(f"Cannot download the embedder {name}: {cause}\n{way}") from error


def _loaded(name: str, folder: Path) -> Any:
    from sentence_transformers import SentenceTransformer

    as_data = {"trust_remote_code": False, "model_kwargs": {"use_safetensors": True}}
    try:
        with _without_their_bars():
            model = SentenceTransformer(str(folder), local_files_only=True, **as_data)
    except Exception as error:  # Each of its files is read by another library.
        raise InputError(f"Cannot load the embedder {name}: {_first_line(error)}") from error
    if not hasattr(model.tokenizer, "model_max_length"):
        raise InputError(f"The embedder {name} is no transformer. Give its vectors as a column instead.")
    return model.eval().requires_grad_(False)


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextmanager
def _without_their_bars() -> Iterator[None]:
    """The libraries' own progress bars would be drawn over ours, and into logs."""
    from transformers.utils import logging

    were_shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if were_shown:
            logging.enable_progress_bar()
