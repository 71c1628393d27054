import os
import select
import threading
from collections import deque
from collections.abc import Callable


class Outbox:
    """Writes lines whole and in order, and never blocks, so no time-out can cut one short or hold back a report."""

    def __init__(self, fd: int, close: Callable[[], None]) -> None:
        os.set_blocking(fd, False)
        self._fd = fd
        self._close = close
        self._lock = threading.Lock()
        self._backlog: deque[memoryview] = deque()
        self._closing = False

    def send(self, line: bytes) -> None:
        with self._lock:
            if self._closing:
                return
            if self._backlog:
                self._backlog.append(memoryview(line))
            elif (sent := self._write(line)) < len(line):
                self._backlog.append(memoryview(line)[sent:])
                threading.Thread(target=self._drain, daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._closing = True
            if not self._backlog:
                self._close()

    def _write(self, data: bytes | memoryview) -> int:
        try:
            return os.write(self._fd, data)
        except BlockingIOError:
            return 0
        except OSError:  # The daemon is gone, and the reader will say why.
            return len(data)

    def _drain(self) -> None:
        writable = select.poll()
        writable.register(self._fd, select.POLLOUT)
        while writable.poll():
            with self._lock:
                data = self._backlog.popleft()
                if rest := data[self._write(data) :]:
                    self._backlog.appendleft(rest)
                if not self._backlog:
                    if self._closing:
                        self._close()
                    return
