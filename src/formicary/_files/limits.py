"""How large an input may be. Each limit is above real use, and below what would exhaust a machine."""

from formicary._core.errors import InputError

MAX_COLUMNS = 25_000
MAX_CELL_LENGTH = 1_000_000
MAX_ROW_LENGTH = 32_000_000
MAX_CELLS = 250_000_000
MAX_TEXT_BYTES = 4_000_000_000
MAX_WORKBOOK_BYTES = 1_000_000_000
# As Python's objects, a JSON document takes up to ten times its size.
MAX_JSON_LENGTH = 500_000_000
MAX_NESTING = 20
MAX_MODEL_BYTES = 2_000_000_000

# What is read at a time, where a file need not be held whole.
BATCH_CELLS = 1_000_000

_SAMPLE_IT = "Cluster a sample of the rows, then label them all with `formicary predict`."


def check_columns(count: int, name: str) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"{name} has {count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "For wider data, give an array to AntClustering in Python, or use a sparse matrix."
        )


def check_cells(count: int, name: str) -> None:
    if count > MAX_CELLS:
        raise InputError(f"{name} has more than the limit of {MAX_CELLS:,} cells. {_SAMPLE_IT}")


def check_text_bytes(count: int, name: str) -> None:
    if count > MAX_TEXT_BYTES:
        limit = f"{MAX_TEXT_BYTES / 1e9:g} GB"
        raise InputError(f"{name} holds more than the limit of {limit} of text, unpacked. {_SAMPLE_IT}")


def check_unpacked_bytes(count: int, name: str) -> None:
    if count > MAX_TEXT_BYTES:
        raise InputError(f"{name} unpacks to more than the limit of {MAX_TEXT_BYTES / 1e9:g} GB. Unpack it.")


def check_line(length: int, name: str) -> None:
    if length > MAX_ROW_LENGTH:
        raise InputError(f"{name} has a line longer than the limit of {MAX_ROW_LENGTH:,} characters.")


def too_deep(place: str) -> InputError:
    return InputError(
        f"{place} is nested deeper than the limit of {MAX_NESTING} levels. Save only the members that you "
        "need, as flat records."
    )


def cell_too_long(row: int, name: str) -> InputError:
    return InputError(
        f"Row {row} of {name} has a cell longer than the limit of {MAX_CELL_LENGTH:,} characters. "
        "Shorten it, or look there for a quotation mark that is never closed."
    )
