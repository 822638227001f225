"""What a fit learnt of the way a column's cells are written, so that new rows are read in that way too."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

# The notation of a column that was saved without one: no more than `read_numerals` reads, and English dates.
BASIC = "basic"
# That of a column whose cells showed no other.
PLAIN = "plain"


@dataclass(frozen=True)
class Conventions:
    """The `notation` of the cells, the `codes` that stand for no answer, and what a `blank` means.

    A blank is a "zero", or is "apart": it does not apply, so it is not filled, and counts as a value of its
    own. Among numbers that is the `stand_in`. Only the column's kind knows what its notation is.
    """

    notation: str = BASIC
    codes: tuple[float, ...] = ()
    blank: Literal["zero", "apart"] | None = None
    stand_in: float | None = None

    def as_json(self) -> dict[str, Any]:
        """The members that differ from their defaults."""
        own = {
            each.name: value for each in fields(self) if (value := getattr(self, each.name)) != each.default
        }
        return own | ({"codes": list(self.codes)} if self.codes else {})

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        """Undo `as_json`. Raises ValueError or TypeError if the parts make no sense."""
        found = cls(**{**saved, "codes": tuple(dict(saved).get("codes", ()))})
        if not (
            isinstance(found.notation, str)
            and found.blank in (None, "zero", "apart")
            and all(map(math.isfinite, [*found.codes, found.stand_in or 0]))
        ):
            raise ValueError("The columns are not described rightly.")
        return found
