"""Large tables cross a Dask cluster once per worker, not once per task.

joblib's Dask backend pickles a fresh clone into every task, and has no hook for an object nested
in an estimator. So a table that finds itself pickled by that backend is published as a Dask
dataset, and only the name goes into the task. Who is pickling is read from the call stack, since
a pickle that the user writes at the same moment must hold the whole table. If the caller is not
recognised, the whole table is pickled, which is slower and just as right.
"""

import asyncio
import sys
import threading
import time
import uuid
import weakref
from contextlib import suppress
from typing import Any, NamedTuple

from skltext.embedding._table import Table

_PREFIX = "skltext-vectors-"
_SMALLEST_PUBLISHED = 1 << 18  # bytes
_UPLOAD_SECONDS = 600

# In the process that publishes:
_tables: weakref.WeakValueDictionary[str, Table] = weakref.WeakValueDictionary()
_clients: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
_held: weakref.WeakKeyDictionary[Any, dict[Any, Any]] = weakref.WeakKeyDictionary()
# In a worker:
_fetched: dict[str, Table] = {}
_fetching = threading.Lock()


class Shipment(NamedTuple):
    """A call of joblib's Dask backend whose task is being pickled."""

    client: Any
    held: dict[Any, Any]  # What is put here lives as long as the call.


def _callers() -> dict[str, Any]:
    """The outermost frame of each module on the stack, if Dask is the one that pickles."""
    frames = {}
    frame: Any = sys._getframe(1) if "distributed" in sys.modules else None
    while frame:
        frames[frame.f_globals.get("__name__")] = frame
        frame = frame.f_back
    return frames if "distributed.protocol.pickle" in frames else {}  # type: ignore[return-value]


def current_shipment() -> Shipment | None:
    """The joblib call, if any, for which Dask's client is pickling right now."""
    callers = _callers()
    if "distributed.client" not in callers:
        return None
    frames = [callers.get("joblib._dask")]
    # The backend scatters a large argument in a coroutine of its own, and waits in another.
    with suppress(RuntimeError):  # No event loop runs in this thread.
        frames += [getattr(task.get_coro(), "cr_frame", None) for task in asyncio.all_tasks()]
    client = callers["distributed.client"].f_locals.get("self")
    for frame in frames:
        if frame and frame.f_globals.get("__name__") == "joblib._dask":
            backend = frame.f_locals.get("self")
            if client and getattr(backend, "client", None) is client and "func" in frame.f_locals:
                return Shipment(client, _held.setdefault(backend.parallel or backend, {}))
    return None


def name_for_pickle(table: Table | None, arrived_as: str | None) -> str | None:
    """The dataset name that can stand for a table in the pickle now being written, if any."""
    from_elsewhere = arrived_as is not None and arrived_as not in _tables
    if table and not from_elsewhere and (shipment := current_shipment()):
        return _publish(table, shipment) if table.nbytes >= _SMALLEST_PUBLISHED else None
    # What arrived by name goes on by name: from scheduler to worker, and back in a result.
    if arrived_as and (callers := _callers()):
        running = getattr(_clients.get(arrived_as), "status", None) == "running"
        if from_elsewhere or (running and "distributed.client" not in callers):
            return arrived_as
    return None


def _publish(table: Table, shipment: Shipment) -> str:
    client = shipment.client
    shipment.held[table] = None
    for name, published in list(_tables.items()):
        if published is table and _clients.get(name) is client:
            return name
    name = f"{_PREFIX}{client.id}-{uuid.uuid4().hex}"
    _tables[name], _clients[name] = table, client
    # This runs on the client's event loop, which must not be blocked: workers wait instead.
    client.loop.add_callback(_upload, client, name, table)
    weakref.finalize(table, _withdraw, weakref.ref(client), name).atexit = False  # type: ignore[misc]
    return name


async def _upload(client: Any, name: str, table: Table) -> None:
    from distributed import SchedulerPlugin

    class DropVectorsOfClosedClients(SchedulerPlugin):
        idempotent = True

        def remove_client(self, scheduler: Any, client: str) -> None:
            datasets = scheduler.extensions["publish"].datasets
            for key in [key for key in datasets if str(key).startswith(_PREFIX + client)]:
                del datasets[key]

    await client.publish_dataset(table, name=name)
    await client.register_plugin(DropVectorsOfClosedClients(), name=_PREFIX + "cleanup")


def _withdraw(client_ref: Any, name: str) -> None:
    async def withdraw() -> None:
        with suppress(Exception):  # The client closed meanwhile, which has the same effect.
            await client.unpublish_dataset(name)
            await client.run(_forget, name)

    client = client_ref()
    if client is not None and client.status == "running":
        client.loop.add_callback(withdraw)


def _forget(name: str) -> None:
    _fetched.pop(name, None)


def at_hand(name: str) -> Table | None:
    """The named table, if this process has it."""
    if "distributed.scheduler" in _callers():  # Its log of messages would keep the table alive.
        return None
    return _tables.get(name) or _fetched.get(name)


def fetch(name: str) -> Table:
    """The named table, from the scheduler if this process does not have it yet."""
    from distributed import get_client

    with _fetching:
        if table := at_hand(name):
            return table
        client = get_client()
        deadline = time.monotonic() + _UPLOAD_SECONDS
        while name not in (published := client.list_datasets()):
            if time.monotonic() > deadline:
                raise RuntimeError(
                    f"The word vectors did not reach the Dask scheduler in {_UPLOAD_SECONDS} s. "
                    "See the client's log, and check that the scheduler has memory for them."
                )
            time.sleep(0.05)
        for withdrawn in _fetched.keys() - set(published):
            _forget(withdrawn)
        table = _fetched[name] = client.get_dataset(name)
        return table
