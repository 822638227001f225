"""How the command line words an option that a message names."""

import shlex
from collections.abc import Mapping
from typing import Any

# Any other option's flag is its name, with hyphens.
_FLAGS = {
    "n_clusters": "--clusters",
    "types": "--type",
    "orders": "--order",
    "weights": "--weight",
    "random_state": "--seed",
    "n_jobs": "--jobs",
    "flag_outliers": "--no-outliers",
}


def as_flag(name: str, value: Any) -> str:
    """Return what to type in a shell for an argument of `cluster_table`.

    >>> print(as_flag("types", {"legs": "category"}), as_flag("missing", ["-9"]))
    --type 'legs=category' --missing=-9
    """
    flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
    if name == "scale" and not value:
        return "--scale or --no-scale" if value is None else "--no-scale"
    if value is None or isinstance(value, bool):
        return flag
    if isinstance(value, Mapping):
        pairs = (shlex.quote(f"{column}={_joined(each, ',')}") for column, each in value.items())
        return " ".join(f"{flag} {pair}" if pair[0] == "'" else f"{flag} '{pair}'" for pair in pairs)
    values = value if isinstance(value, list | tuple) and name != "n_clusters" else [_joined(value, "-")]
    texts = (shlex.quote(str(each)) for each in values)
    return " ".join(flag + ("=" if name == "missing" or text[0] == "-" else " ") + text for text in texts)


def _joined(value: Any, mark: str) -> str:
    return mark.join(map(str, value)) if isinstance(value, list | tuple) else str(value)
