"""Where a pass over the pieces runs, in this process or on Dask, and how a Dask cluster is reached."""

import os
import pkgutil
import secrets
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple, TypeVar

from formicary import __version__
from formicary._core.buckets import Address
from formicary._core.errors import InputError
from formicary._core.forks import check_not_forked
from formicary._core.options import option, worded_as_here
from formicary._core.places import Place
from formicary._core.progress import stage, track

CONNECT_SECONDS, FIRST_WORKER_SECONDS = 5, 60

Result = TypeVar("Result")
Work = Callable[[Any, Any], Result]
Merge = Callable[[Result, Result], Result]


class Piece(NamedTuple):
    """What one task works on: `load(*inputs)`, in any process. The inputs, if any, are delayed by Dask."""

    load: Callable[..., Any]
    inputs: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Here:
    """One piece at a time, each on `n_jobs` threads."""

    n_jobs: int | None

    def fold(
        self, work: Work[Result], merge: Merge[Result], pieces: Sequence[Piece], shared: Any, description: str
    ) -> Result:
        """Merge `work(piece, shared)` over all the pieces, neighbour with neighbour."""
        tracked = track(pieces, description)
        merged = _in_a_tree(merge, (work(piece.load(), shared) for piece in tracked), len(pieces))
        next(tracked, None)  # Ends the progress bar.
        return merged

    def check_access(self, path: Place, writing: bool = False) -> None:
        """This process has already found the path."""


@dataclass(frozen=True)
class OnDask:
    """One task a piece. With no `client`, Dask's own default runs them on this machine.

    No data is scattered, so Dask can compute again whatever a lost worker held.
    """

    client: Any
    n_jobs = 1

    def fold(
        self, work: Work[Result], merge: Merge[Result], pieces: Sequence[Piece], shared: Any, description: str
    ) -> Result:
        """As `Here.fold`."""
        from dask import delayed

        tasks = piece_tasks(work, pieces, shared)
        merging = delayed(worded_as_here(merge), name=_key("merge"))
        # To wait for the tasks themselves would keep all their results in the workers' memory.
        receipts = [delayed(_receipt)(task) for task in tasks]
        return self.gather([*receipts, _in_a_tree(merging, iter(tasks), len(tasks))], description)[-1]

    def map(self, function: Callable[[Any], Any], items: Sequence[Any], description: str) -> list[Any]:
        """Compute `function(item)` for each delayed item."""
        from dask import delayed

        return self.gather([delayed(worded_as_here(function))(item) for item in items], description)

    def gather(self, tasks: Sequence[Any], description: str) -> list[Any]:
        """Compute delayed tasks, and stop at the first that fails."""
        if self.client is None:
            import dask

            with stage(description):
                return list(dask.compute(*tasks))
        from distributed import as_completed

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # The model of a wide table.
            futures = self.client.compute(list(tasks))
        try:
            for future in track(as_completed(futures, loop=self.client.loop), description, len(futures)):
                if future.status != "finished":
                    future.result()
            return list(self.client.gather(futures))
        finally:
            for future in futures:
                future.release()

    def check_access(self, path: Place, writing: bool = False) -> None:
        """Refuse at once a path that some worker cannot use."""
        answers = {} if self.client is None else self.client.run(_hindrance, path, writing, on_error="ignore")
        for worker, hindrance in answers.items():
            if hindrance:
                action = f"write in {path.parent}" if writing else f"read {path}"
                raise InputError(f"The worker {worker} cannot {action}. {hindrance}")


Workers = Here | OnDask


@contextmanager
def workers_for(scheduler: Any, is_collection: bool, n_jobs: int | None) -> Iterator[Workers]:
    """A Dask collection runs where its `compute` would, unless a scheduler is given. Files run here."""
    check_not_forked()
    if scheduler is None and is_collection:
        scheduler = current_client()
    if scheduler is None:
        yield OnDask(None) if is_collection else Here(n_jobs)
        return
    with connected(scheduler) as client:
        yield OnDask(client)


def _hindrance(path: Place, writing: bool) -> str | None:
    if not isinstance(path, Address):
        if os.access(path, os.W_OK if writing else os.R_OK):
            return None
        return "Parts and results need a bucket, or a file system that every worker has at the same path."
    try:
        if writing:
            path.check_writable()
        elif not path.is_file():
            return "Its storage has no such object. Give it the command's AWS_ENDPOINT_URL."
    except InputError as error:
        return f"Each worker uses its own AWS_ settings. {error}"
    return None


def piece_tasks(work: Work[Any], pieces: Sequence[Piece], shared: Any) -> list[Any]:
    """Return `work(piece, shared)` for each piece, delayed.

    Their keys share a name, by which the scheduler knows to hand them out a few at a time.
    """
    from dask import delayed

    name, once = _key(work.__name__.strip("_")), delayed(shared, name=_key("shared"), traverse=False)
    return [
        delayed(worded_as_here(partial(_on_piece, work, load)), name=_key("piece"))(
            once, *inputs, dask_key_name=(name, place)
        )
        for place, (load, inputs) in enumerate(pieces)
    ]


def _key(name: str) -> str:
    return f"{name}-{secrets.token_hex(16)}"


def _on_piece(work: Work[Result], load: Callable[..., Any], shared: Any, *inputs: Any) -> Result:
    return work(load(*inputs), shared)


def _receipt(_: object) -> None:
    return None


def _in_a_tree(merge: Merge[Result], items: Iterator[Result], count: int) -> Result:
    """Merge the next `count` items by halves, so that only a logarithm of them is held at a time.

    >>> _in_a_tree(lambda first, second: f"({first}{second})", iter("abcde"), 5)
    '((ab)(c(de)))'
    """
    if count == 1:
        return next(items)
    return merge(_in_a_tree(merge, items, count // 2), _in_a_tree(merge, items, count - count // 2))


def current_client() -> Any:
    """Return the client that Dask collections are computed on, or None."""
    if find_spec("distributed") is None:
        return None
    from distributed import default_client

    try:
        return default_client()
    except ValueError:
        return None


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """Yield a client, given an address, a cluster or a client. Only one that was made here is closed."""
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError as error:
        raise InputError(
            f'{option("scheduler")} needs Dask. In a clone of formicary: pip install ".[dask]"'
        ) from error
    with ExitStack() as stack:
        if isinstance(scheduler, Client) and scheduler.status != "running":
            raise InputError("The Dask client is closed. Give an open one, or the scheduler's address.")
        client = scheduler if isinstance(scheduler, Client) else stack.enter_context(_dialed(scheduler))
        try:
            if client is not scheduler:
                _wait_for_a_worker(client)
            _check_versions(client)
            yield client
        except KilledWorker as error:
            raise OSError(
                "Several workers died on the same task, most likely for lack of memory. "
                "Give each thread of a worker 1 GB or more"
            ) from error
        except Exception as error:
            # A client that has lost its scheduler fails in many ways, depending on what it was doing.
            if isinstance(error, CancelledError | CommClosedError) or client.status != "running":
                raise OSError("The Dask scheduler was lost, or cancelled the run") from error
            raise


def _dialed(scheduler: Any) -> Any:
    from distributed import Client

    address = getattr(scheduler, "scheduler_address", scheduler)
    if not isinstance(address, str) or not address.strip():  # Dask would start a cluster of its own.
        raise InputError(f"{option('scheduler')} is an address, such as tcp://HOST:8786, not {scheduler!r}.")
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError, AssertionError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}. Give the address that `dask scheduler` printed, "
            "such as tcp://HOST:8786, and check that it is still running."
        ) from error


def _wait_for_a_worker(client: Any) -> None:
    if client.nthreads():
        return
    address = client.scheduler.address
    warnings.warn(f"{address} has no workers yet. Waiting {FIRST_WORKER_SECONDS} s for one.", stacklevel=2)
    try:
        client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
    except TimeoutError as error:
        raise InputError(f"The scheduler has no workers. Start some with: dask worker {address}") from error


def _check_versions(client: Any) -> None:
    """Ask with a function of the standard library, which a worker without formicary can also run."""
    found = client.run(pkgutil.resolve_name, "formicary:__version__", on_error="return")
    try:
        found[client.scheduler.address] = client.run_on_scheduler(
            pkgutil.resolve_name, "formicary:__version__"
        )
    except ImportError as error:
        found[client.scheduler.address] = error
    for address, version in found.items():
        if isinstance(version, ImportError | str) and version != __version__:
            has = f"formicary {version}" if isinstance(version, str) else "no formicary"
            raise InputError(
                f"{address} has {has}. Install formicary {__version__} for the scheduler and every worker."
            )
