"""Dask as a place to run functions."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from goalpath.schemas.errors import InputError

CONNECT_SECONDS = 10


@contextmanager
def cluster_at(address: str) -> Iterator[Executor]:
    """The workers of the scheduler at `address`. Dask runs a task again elsewhere if its worker dies."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask. In goalpath's checkout, run: pip install '.[cluster]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers ({error}). Start one with: dask scheduler") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"{address}: has no workers. Start one with: dask worker {address}") from None
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
