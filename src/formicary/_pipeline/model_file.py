"""The model file: a zip archive of one JSON document and NumPy arrays. docs/model-format.md describes it."""

import json
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from tokenize import TokenError
from typing import Any, NotRequired, TypedDict

import numpy as np

import formicary
from formicary._columns.encoder import Encoder
from formicary._core.errors import InputError
from formicary._core.labels import Predictor
from formicary._core.places import Given, Place, is_folder, place_of
from formicary._files import limits
from formicary._methods import class_name, saved_class
from formicary._pipeline.edits import Edits, Split, Step
from formicary._pipeline.model import Model
from formicary._pipeline.record import Record, plain_settings

FORMAT, VERSION = "formicary-model", 3
MODEL_FILE = "model.formicary"

_DOCUMENT, _DONORS, _STATE = "model.json", "donors", "state/"
_CENTERS, _SPLITS = "centers", "splits/{}/"
_NUMBER_LIMIT = 10**7
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, SyntaxError, TokenError, MemoryError),
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError),
)


# The schema of model.json. `columns` holds what each column saves of itself.
_Estimator = TypedDict("_Estimator", {"class": str, "parameters": dict[str, Any]})


class Document(TypedDict):
    format: str
    version: int
    written_by: str
    method: str
    estimator: _Estimator | None
    columns: list[dict[str, Any]]
    edits: NotRequired[dict[str, Any]]
    record: NotRequired[dict[str, Any]]


# The archive's other members, by their names without ".npy".
Arrays = dict[str, np.ndarray]


def _from_version_1(document: Document, arrays: Arrays) -> None:
    """The default method had a threshold for each cluster and no verdict, and never reduced its columns."""
    if document["estimator"] is not None and document["estimator"]["class"] == "AntClustering":
        arrays["state/thresholds"] = arrays.pop("state/fences")[arrays["state/clusters"]]
        arrays["state/n_columns"] = np.array(arrays["state/rows"].shape[1:])
        arrays["state/verdict"] = np.array([-1])


def _from_version_2(document: Document, arrays: Arrays) -> None:
    """The default method had no tree, in a fit or in a split, and no number of a cluster was retired."""
    edits = document.get("edits", {})
    for estimator in (document["estimator"], *(step.get("estimator") for step in edits.get("steps", ()))):
        if estimator is not None and estimator["class"] == "AntClustering":
            estimator["class"] = "NearestLandmarks"
    edits["issued"] = 0


# For each earlier version, the step that rewrites its contents in place as those of the next.
MIGRATIONS: dict[int, Callable[[Document, Arrays], None]] = {1: _from_version_1, 2: _from_version_2}


def model_path(given: Given) -> Place:
    """Return the model file that a path means."""
    place = place_of(given)
    return place / MODEL_FILE if is_folder(place) else place


def write_model(model: Model, path: Path) -> None:
    """Write the file. The same model always gives the same bytes."""
    encoder, predictor, edits, record = model.encoder, model.predictor, model.edits, model.record
    document = Document(
        format=FORMAT,
        version=VERSION,
        written_by=formicary.__version__,
        method=model.method,
        estimator=None if predictor is None else _described(predictor),
        columns=encoder.as_json(),
    )
    arrays = {_DONORS: encoder.packed_donors()} | _state_of(predictor, _STATE)
    if edits != Edits():
        document["edits"] = _described_edits(edits, arrays)
    if record.source is not None:
        document["record"] = record.as_json()
        arrays[_CENTERS] = np.reshape(list(record.centers.values()), (-1, len(encoder.weights)))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(_member(_DOCUMENT), json.dumps(document, indent=1, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(_member(f"{name}.npy"), "w", force_zip64=True) as file:
                np.lib.format.write_array(file, np.asarray(array), allow_pickle=False)


def read_model(path: Place) -> Model:
    """Read the file, bring it up to the present version, and check it."""
    try:
        file = path.open("rb")
    except FileNotFoundError as error:
        raise InputError(f"There is no model file named {path}.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    with file:
        if file.read(2) != b"PK":
            raise _foreign(path)
        try:
            with zipfile.ZipFile(file) as archive:
                document = _document(archive, path)
                arrays = {n[:-4]: _array(archive, n) for n in archive.namelist() if n.endswith(".npy")}
            for version in range(document["version"], VERSION):
                MIGRATIONS[version](document, arrays)
            return _restored(document, arrays)
        except _Refusal:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"{path} is damaged or incomplete. Copy it again, or rerun `formicary cluster`."
            ) from error


class _Refusal(InputError):
    """The file is whole, but not one that this release reads."""


def _foreign(path: Place) -> InputError:
    return _Refusal(f"{path} is not a formicary model. `formicary cluster` writes one, as model.formicary.")


def _member(name: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
    member.create_system, member.external_attr = 3, 0o644 << 16
    return member


def _document(archive: zipfile.ZipFile, path: Place) -> Document:
    if _DOCUMENT not in archive.namelist():
        raise _foreign(path)
    if sum(member.file_size for member in archive.infolist()) > limits.MAX_MODEL_BYTES:
        raise _Refusal(f"{path} unpacks to more than the limit of {limits.MAX_MODEL_BYTES / 1e9:g} GB.")
    document: Document = json.loads(archive.read(_DOCUMENT))
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise _foreign(path)
    if document["version"] > VERSION:
        raise _Refusal(
            f"{path} has a newer format, version {document['version']}, and formicary "
            f"{formicary.__version__} reads up to version {VERSION}. Upgrade formicary."
        )
    return document


def _restored(document: Document, arrays: Arrays) -> Model:
    encoder = Encoder.from_json(document["columns"], arrays[_DONORS])
    predictor = _predictor(document["estimator"], arrays, _STATE, encoder)
    edits = _edits(document["edits"], arrays, encoder) if "edits" in document else Edits()
    record = Record.of_predictor(predictor)
    if "record" in document:
        record = Record.from_json(document["record"], arrays[_CENTERS], len(encoder.weights))
    renumbered = edits.steps[0] if edits.steps and isinstance(edits.steps[0], dict) else {}
    n_found = max([*record.sizes, *renumbered], default=-1) + 1
    return Model(encoder, str(document["method"]), record, predictor, edits, n_found)


def _predictor(estimator: Any, arrays: Arrays, folder: str, encoder: Encoder) -> Any:
    if estimator is None:
        return None
    settings = {
        n: tuple(each) if isinstance(each, list) else each for n, each in estimator["parameters"].items()
    }
    predictor = saved_class(estimator["class"])(**settings)
    predictor._restore({n.removeprefix(folder): each for n, each in arrays.items() if n.startswith(folder)})
    # A trial row shows whether the parts fit together, before the user's rows get the blame.
    predictor._place(encoder.donors[:1] * encoder.weights)
    return predictor


def _edits(saved: dict[str, Any], arrays: Arrays, encoder: Encoder) -> Edits:
    steps: list[Step] = []
    for place, step in enumerate(saved["steps"]):
        if "numbers" in step:
            steps.append({_number(old): _number(new) for old, new in step["numbers"]})
        else:
            halves = _predictor(step["estimator"] or {}, arrays, _SPLITS.format(place), encoder)
            steps.append(Split(_number(step["split"]), _number(step["new"]), halves))
    names = {_number(number): str(name) for number, name in saved["names"]}
    threshold = None if saved["threshold"] is None else float(saved["threshold"])
    return Edits(
        tuple(steps), threshold, names, frozenset(saved["named"]) & names.keys(), _number(saved["issued"])
    )


def _number(saved: Any) -> int:
    if not (type(saved) is int and 0 <= saved < _NUMBER_LIMIT):
        raise ValueError(f"{saved!r} is not the number of a cluster.")
    return saved


def _described_edits(edits: Edits, arrays: Arrays) -> dict[str, Any]:
    """The arrays of each split are added to `arrays`."""
    steps: list[dict[str, Any]] = []
    for place, step in enumerate(edits.steps):
        if isinstance(step, dict):
            steps.append({"numbers": sorted(step.items())})
        else:
            steps.append({"split": step.cluster, "new": step.new, "estimator": _described(step.predictor)})
            arrays |= _state_of(step.predictor, _SPLITS.format(place))
    names = {"names": sorted(edits.names.items()), "named": sorted(edits.named)}
    return {"steps": steps, "threshold": edits.threshold, "issued": edits.issued} | names


def _state_of(predictor: Predictor | None, folder: str) -> Arrays:
    return {} if predictor is None else {folder + name: each for name, each in predictor._export().items()}


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as file:
        array = np.lib.format.read_array(file, allow_pickle=False)
        if file.read(1):  # Only at its end is a member's checksum compared.
            raise ValueError(f"{name} is longer than its array.")
    return array


def _described(predictor: Predictor) -> _Estimator:
    known = (class_name(cls) for cls in type(predictor).__mro__ if cls.__module__.startswith("formicary."))
    return {"class": next(known), "parameters": plain_settings(predictor)}
