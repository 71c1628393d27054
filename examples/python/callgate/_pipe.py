"""The blocking connection. One waiting caller at a time reads for all, so a lone caller never changes threads."""

import contextlib
import itertools
import os
import select
import subprocess
import threading
from time import monotonic
from typing import IO, Any

from ._launch import Stderr, cannot_start
from ._outbox import Outbox
from ._types import CallgateError
from ._wire import CLOSED, Broken, Params, Replies, Reply, result_of, seconds_for, send, too_slow

LAST_WORDS_SECONDS = 1


class Pipe:
    """Once it has ended, every request fails. It never starts another daemon, which would know of no taint."""

    def __init__(self, argv: list[str], env: dict[str, str], timeout: float) -> None:
        if not hasattr(select, "poll"):
            raise CallgateError("this system cannot wait on a pipe; use AsyncCallgate")
        pipe = subprocess.PIPE
        try:
            # In a session of its own, so that a Ctrl-C which the host survives does not end it.
            process = subprocess.Popen(argv, 0, stdin=pipe, stdout=pipe, stderr=pipe, env=env, start_new_session=True)
        except OSError as error:
            raise cannot_start(error) from error
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._owner = os.getpid()
        self._timeout = timeout
        self._outbox = Outbox(process.stdin.fileno(), process.stdin.close)
        self._stdout = process.stdout
        self._readable = select.poll()
        self._readable.register(process.stdout, select.POLLIN)
        self._replies = Replies()
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self._waiting: dict[int, Reply | None] = {}
        self._reader: int | None = None
        self._closed = False
        self._ended_by: str | None = None
        self._stderr = Stderr()
        self._listener = threading.Thread(target=_listen, args=(process.stderr, self._stderr), daemon=True)
        self._listener.start()
        try:
            self.request("inspect", {})
        except BaseException:
            process.kill()
            self._release()
            raise
        self._stderr.mark_started()

    def request(self, method: str, params: Params) -> Any:
        if os.getpid() != self._owner:
            raise CallgateError("a client cannot be used after a fork: each process would read the other's replies")
        if self._closed or self._ended_by:
            raise CallgateError(CLOSED if self._closed else self._ended_by or "")
        number = next(self._numbers)
        seconds = seconds_for(method, self._timeout)
        self._waiting[number] = None
        try:
            send(self._outbox.send, number, method, params)
            reply = self._wait(number, monotonic() + seconds)
        except Broken as error:
            self._end(str(error))
            raise
        finally:
            # The number is never used again, so a late reply is dropped.
            with self._lock:
                del self._waiting[number]
        if reply is None:
            raise CallgateError(self._ended_by) if self._ended_by else too_slow(method, seconds)
        return result_of(reply)

    def close(self) -> None:
        with self._lock:
            if self._closed or os.getpid() != self._owner:
                return
            self._closed = True
        was_open = self._ended_by is None
        self._outbox.close()
        # No reply has this number, so this reads for the requests under way until the daemon ends.
        with contextlib.suppress(Broken):
            self._wait(0, monotonic() + self._timeout)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(self._timeout if self._ended_by else 0)
        self._process.kill()
        self._release()
        if was_open and self._process.returncode != 0:
            raise CallgateError(self._stderr.why_ended(self._process.returncode))

    def _wait(self, number: int, deadline: float) -> Reply | None:
        try:
            while True:
                with self._lock:
                    reply = self._waiting.get(number)
                    left = deadline - monotonic()
                    if reply or self._ended_by or left <= 0:
                        return reply
                    if self._reader not in (None, number):
                        self._changed.wait(left)
                        continue
                    self._reader = number
                self._read(left)
                if reply := self._waiting.get(number):
                    return reply
        finally:
            with self._lock:
                if self._reader == number:
                    self._reader = None
                    self._changed.notify_all()

    def _read(self, seconds: float) -> None:
        if not self._readable.poll(min(seconds, 3600) * 1000):
            return
        data = os.read(self._stdout.fileno(), 65536)
        if not data:
            self._listener.join(LAST_WORDS_SECONDS)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(LAST_WORDS_SECONDS)
            return self._end(self._stderr.why_ended(self._process.returncode))
        with self._lock:
            for reply in self._replies.feed(data):
                if reply["id"] in self._waiting:
                    self._waiting[reply["id"]] = reply
            if len(self._waiting) > 1 or self._closed:
                self._changed.notify_all()

    def _end(self, why: str) -> None:
        with self._lock:
            self._ended_by = self._ended_by or why
            self._changed.notify_all()
        self._outbox.close()

    def _release(self) -> None:
        self._process.wait()
        self._end(CLOSED)
        with self._lock:
            self._changed.wait_for(lambda: self._reader is None, LAST_WORDS_SECONDS)
            self._stdout.close()


def _listen(stream: IO[bytes], stderr: Stderr) -> None:
    with stream:
        while data := stream.read(65536):
            stderr.hear(data)
