"""One worker process, from both sides of its socket.

A message is two lengths, a pickled value, and raw bytes: a body on the way in, and a reply's content on the way out.
"""

import asyncio
import multiprocessing
import os
import pickle
import socket
import struct
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from multiprocessing.util import Finalize
from types import ModuleType
from typing import Any

import numpy as np

from tallymark.api.jobs import Head, Job, Outcome
from tallymark.api.process import end_with_parent, return_free_memory, usable_cpus
from tallymark.errors import TallymarkError
from tallymark.limits import Limits
from tallymark.memory import current_cap, held_bytes, ran_out_of_memory, set_cap

# The exit status of a worker whose job overran the cap. It may be in any state by then, so it takes no other job.
OUT_OF_MEMORY = 75
_PRELOAD = "tallymark.api.preload"
_LENGTHS = struct.Struct("QQ")
_IDLE_SECONDS = 2
# Each thread's stack counts toward the cap.
_MOST_THREADS = 8
# Starting and joining a process both block, and multiprocessing loses an exit status if they run at once.
_BLOCKING = ThreadPoolExecutor(1, "workers")


class JobFailedError(Exception):
    """A job met a bug, or its worker died. `fields` is what the log may say of it."""

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        self.fields = fields


def describe(error: BaseException) -> dict[str, Any]:
    """For the log: an exception's type and frames. Its message may quote a caller's data."""
    if isinstance(error, JobFailedError):
        return error.fields
    frames = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in traceback.extract_tb(error.__traceback__)]
    return {"exception": type(error).__name__, "frames": frames}


def allocate(size: int) -> memoryview:
    # Unlike a bytearray, numpy does not clear the memory first, and asks for huge pages.
    return np.empty(size, np.uint8).data


def _frame(value: object, raw: bytes | memoryview) -> list[bytes | memoryview]:
    pickled = pickle.dumps(value)
    start = _LENGTHS.pack(len(pickled), len(raw)) + pickled
    # A small message goes in one write, so that it wakes the other side once.
    return [start + raw] if len(raw) < 2**16 else [start, raw]


class Worker:
    """The server's side. It is tied to no event loop, and the process is killed when this is stopped or dropped."""

    def __init__(self, limits: Limits) -> None:
        if sys.platform == "win32":
            context = multiprocessing.get_context("spawn")
        else:
            context = multiprocessing.get_context("forkserver")
            context.set_forkserver_preload([_PRELOAD])
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**20)
        self.process = context.Process(target=_serve, args=(theirs, limits))
        # multiprocessing would run the main script again in the worker, and that script may be what starts the server.
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            self.process.start()
        finally:
            sys.modules["__main__"] = main
            theirs.close()
        self.stop = Finalize(self, _kill, (self.process, self._socket), exitpriority=0)

    @classmethod
    async def start(cls, limits: Limits) -> "Worker":
        return await asyncio.wrap_future(_BLOCKING.submit(cls, limits))

    @property
    def is_alive(self) -> bool:
        return self.stop.still_active() and self.process.is_alive()

    async def run(self, job: Job, head: Head, body: memoryview, allowance: int) -> tuple[Outcome, memoryview]:
        """Cancelling this kills the worker."""
        try:
            for part in _frame((job, head, allowance), body):
                await asyncio.get_running_loop().sock_sendall(self._socket, part)
            value_size, raw_size = _LENGTHS.unpack(await self._read(_LENGTHS.size))
            message = await self._read(value_size + raw_size)
        except ConnectionError:
            await asyncio.wrap_future(_BLOCKING.submit(self.process.join, 5))
            self.stop()
            raise JobFailedError({"exit_status": self.process.exitcode}) from None
        except BaseException:
            self.stop()
            raise
        value = pickle.loads(message[:value_size])
        if not isinstance(value, Outcome):
            raise value
        return value, message[value_size:]

    async def _read(self, size: int) -> memoryview:
        rest = buffer = allocate(size)
        while rest:
            if not (count := await asyncio.get_running_loop().sock_recv_into(self._socket, rest)):
                raise ConnectionResetError
            rest = rest[count:]
        return buffer


def _kill(process: multiprocessing.process.BaseProcess, connection: socket.socket) -> None:
    if process.is_alive():
        process.kill()
    connection.close()


def _serve(connection: socket.socket, limits: Limits) -> None:
    """The worker's side: one job after another, until the server closes the socket."""
    end_with_parent()
    import_module(_PRELOAD)
    import pyarrow

    pyarrow.set_cpu_count(min(max(1, usable_cpus() // int(os.environ.get("WEB_CONCURRENCY", 1))), _MOST_THREADS))
    pyarrow.set_io_thread_count(2)
    idle, ceiling = held_bytes(), current_cap()
    try:
        while True:
            _wait_for_job(connection)
            value_size, raw_size = _LENGTHS.unpack(_read(connection, _LENGTHS.size))
            job, head, allowance = pickle.loads(_read(connection, value_size))
            set_cap(min(idle + allowance, ceiling))
            _answer(connection, job, head, _read(connection, raw_size), limits)
    except BaseException as error:
        os._exit(OUT_OF_MEMORY if ran_out_of_memory(error) else 1)


def _wait_for_job(connection: socket.socket) -> None:
    connection.settimeout(_IDLE_SECONDS)
    try:
        connection.recv(1, socket.MSG_PEEK)
    except TimeoutError:
        return_free_memory()
    connection.settimeout(None)


def _read(connection: socket.socket, size: int) -> memoryview:
    rest = buffer = allocate(size)
    while rest:
        if not (count := connection.recv_into(rest)):
            raise ConnectionResetError
        rest = rest[count:]
    return buffer


def _answer(connection: socket.socket, job: Job, head: Head, body: memoryview, limits: Limits) -> None:
    try:
        message = _frame(*job(head, body, limits))
    except Exception as error:
        if ran_out_of_memory(error):
            raise
        message = _frame(error if isinstance(error, TallymarkError) else JobFailedError(describe(error)), b"")
    for part in message:
        connection.sendall(part)
