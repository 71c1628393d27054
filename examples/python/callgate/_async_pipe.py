"""The asyncio connection."""

import asyncio
import itertools
from collections.abc import Callable, Coroutine
from typing import Any, cast

from ._launch import Stderr, cannot_start
from ._types import CallgateError
from ._wire import CLOSED, Broken, Params, Replies, Reply, result_of, seconds_for, send, too_slow


class AsyncPipe(asyncio.SubprocessProtocol):
    """Once it has ended, every request fails. It never starts another daemon, which would know of no taint."""

    _process: asyncio.SubprocessTransport
    _stdin: asyncio.WriteTransport

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._replies = Replies()
        self._numbers = itertools.count(1)
        self._waiting: dict[int, tuple[asyncio.Future[Reply], asyncio.TimerHandle]] = {}
        self._stderr = Stderr()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._gone = asyncio.Event()
        self._ended_by: str | None = None

    async def start(self, argv: list[str], env: dict[str, str]) -> None:
        if self._loop:
            raise CallgateError("a client starts only once")
        self._loop = asyncio.get_running_loop()
        try:
            # In a session of its own, so that a Ctrl-C which the host survives does not end it.
            await self._loop.subprocess_exec(lambda: self, *argv, env=env, start_new_session=True)
        except OSError as error:
            self._loop = None
            raise cannot_start(error) from error
        try:
            await self.request("inspect", {}, bool)
        except BaseException:
            self._process.close()
            await self._gone.wait()
            raise
        self._stderr.mark_started()

    def request[T](self, method: str, params: Params, read: Callable[[Any], T]) -> Coroutine[Any, Any, T]:
        """Sends at once, not when awaited: a task that is cancelled before its first step must not lose a report."""
        loop = self._loop
        if loop is not asyncio.get_running_loop():
            raise CallgateError("the client has not started on this event loop; use `async with`, or await its start()")
        if self._ended_by:
            raise CallgateError(self._ended_by)
        number = next(self._numbers)
        try:
            send(self._stdin.write, number, method, params)
        except Broken as error:
            self._end(str(error))
            raise
        seconds = seconds_for(method, self._timeout)
        reply = loop.create_future()
        self._waiting[number] = reply, loop.call_later(seconds, self._give_up, number, method, seconds)
        return _answer(reply, read)

    async def close(self) -> None:
        if not self._loop:
            return
        was_open = self._ended_by is None
        self._ended_by = self._ended_by or CLOSED
        self._stdin.close()
        timer = self._loop.call_later(self._timeout, self._process.close)
        await self._gone.wait()
        timer.cancel()
        if was_open and (status := self._process.get_returncode()) != 0:
            raise CallgateError(self._stderr.why_ended(status))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._process.get_pipe_transport(0))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            return self._stderr.hear(data)
        try:
            for reply in self._replies.feed(data):
                self._settle(reply["id"], reply)
        except Broken as error:
            self._end(str(error))

    def connection_lost(self, exc: Exception | None) -> None:
        self._end(self._stderr.why_ended(self._process.get_returncode()))
        self._process.close()
        self._gone.set()

    def _settle(self, number: int, reply: Reply) -> None:
        # A number is never used again, so a late reply is dropped.
        if waiting := self._waiting.pop(number, None):
            future, timer = waiting
            timer.cancel()
            if not future.done():
                future.set_result(reply)

    def _give_up(self, number: int, method: str, seconds: float) -> None:
        self._settle(number, {"error": {"message": str(too_slow(method, seconds))}})

    def _end(self, why: str) -> None:
        self._ended_by = self._ended_by or why
        for number in list(self._waiting):
            self._settle(number, {"error": {"message": why}})
        self._stdin.close()


async def _answer[T](reply: asyncio.Future[Reply], read: Callable[[Any], T]) -> T:
    return read(result_of(await reply))
