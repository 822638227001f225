"""The address of a PostgreSQL server. It may hold a password, so only its `server_name` is ever shown."""

import re
from typing import TypeGuard

from formicary._core.errors import InputError

_SERVER = re.compile(r"\s*postgres(ql)?(\+\w+)?://|(.*\s)?password\s*=", re.IGNORECASE | re.DOTALL)
# Only what libpq parts in the same way. It would quote a piece of any other address in its own message.
_ADDRESS = re.compile(
    r"(?i:postgres(?:ql)?)(?:\+\w+)?://(?P<rest>"
    r"(?:[^@/\s]*@)?"
    r"(?P<hosts>(?:(?:[\w.%-]*|\[[\w:.%]+\])(?::\d+)?)(?:,(?:[\w.%-]+|\[[\w:.%]+\])(?::\d+)?)*)"
    r"(?P<database>/[^@?&=\s]*)?"
    r"(?:\?\w+=[^@&=\s]*(?:&\w+=[^@&=\s]*)*)?)"
)
_BAD_ESCAPE = re.compile(r"%(?![0-9a-fA-F]{2})|%00")
MALFORMED = (
    "A server's address is postgresql://USER:PASSWORD@HOST:PORT/DATABASE, perhaps with options such as "
    "?sslmode=require. In a password, write @ as %40, / as %2F, & as %26, % as %25 and a space as %20; or "
    "leave it out, and set PGPASSWORD."
)


def is_server(source: object) -> TypeGuard[str]:
    """Whether it is meant as a server's address, however it is written."""
    return isinstance(source, str) and bool(_SERVER.match(source))


def server_name(address: str) -> str:
    """Return the address without its user, password and options.

    >>> server_name("postgres://ann:secret@db.example:5433/shop?sslmode=require")
    'postgresql://db.example:5433/shop'
    """
    found = _parted(address)
    return f"postgresql://{found['hosts']}{found['database'] or ''}"


def libpq_address(address: str) -> str:
    """Return the whole address, without the name of a driver that SQLAlchemy's users put in it."""
    return f"postgresql://{_parted(address)['rest']}"


def _parted(address: str) -> re.Match[str]:
    if _BAD_ESCAPE.search(address) or not (found := _ADDRESS.fullmatch(address.strip())):
        raise InputError(MALFORMED)
    return found
