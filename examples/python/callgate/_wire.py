"""Requests as lines, and lines as replies. No I/O."""

import dataclasses
import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ._types import CallgateError

Params = dict[str, Any]
Reply = dict[str, Any]

MOST_BYTES = 16 * 1024 * 1024
OUTBOUND_EXTRA_SECONDS = 300
CLOSED = "the client is closed"

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=lambda value: _plain(value)).encode
_decode = json.JSONDecoder().decode


class Broken(CallgateError):
    """The connection can no longer be relied on, and must end."""


def send(write: Callable[[bytes], None], number: int, method: str, params: Params) -> None:
    try:
        line = _line_of(number, method, params)
    except Exception as error:
        if method == "fence":
            # Nothing can be fenced, but the host has met untrusted content all the same. Nobody waits for this reply.
            write(_without_content(number, "markTainted", params))
        if method not in ("observe", "markTainted"):
            raise CallgateError(f"{method} cannot be sent: {error}") from error
        line = _without_content(number, method, params)
    write(line)


def _without_content(number: int, method: str, params: Params) -> bytes:
    """A report taints by where its content came from. Without the content it taints as much, and vouches nothing."""
    try:
        return _line_of(number, method, {**params, "content": None})
    except Exception as error:
        raise Broken(f"a report could not be sent: {error}") from error


def _line_of(number: int, method: str, params: Params) -> bytes:
    line = f'{{"jsonrpc":"2.0","id":{number},"method":"{method}","params":{_encode(params)}}}\n'
    # The daemon's refusal of a line that is too long carries no id, so such a line is never sent.
    if len(line) > MOST_BYTES:
        raise ValueError(f"it is larger than the limit of {MOST_BYTES >> 20} MiB")
    return line.encode()


def _plain(value: Any) -> Any:
    """The providers' tool calls are Pydantic models, and tools often return those or dataclasses."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "isoformat"):
        return value.isoformat()
    raise TypeError(f"a {type(value).__name__} is not JSON")


def seconds_for(method: str, timeout: float) -> float:
    """`fetch` and `extract` wait for another server, within time limits of the daemon's own."""
    return timeout + OUTBOUND_EXTRA_SECONDS if method in ("fetch", "extract") else timeout


def too_slow(method: str, seconds: float) -> CallgateError:
    return CallgateError(f"callgate did not answer {method} within {seconds:g} s")


def result_of(reply: Reply) -> Any:
    if "error" in reply:
        raise CallgateError(reply["error"]["message"], reply["error"].get("code"))
    return reply["result"]


class Replies:
    def __init__(self) -> None:
        self._held: list[bytes] = []

    def feed(self, data: bytes) -> Iterator[Reply]:
        *lines, rest = data.split(b"\n")
        if lines and self._held:
            lines[0] = b"".join([*self._held, lines[0]])
            self._held.clear()
        if rest:
            self._held.append(rest)
        return map(_reply_in, lines)


def _reply_in(line: bytes) -> Reply:
    try:
        reply: Reply = _decode(line.decode())
        if type(reply["id"]) is int and ("result" in reply or "error" in reply):
            return reply
        problem = reply["error"]["message"]
    except ValueError, LookupError, TypeError:
        problem = "it is no reply"
    raise Broken(f"callgate sent a reply that fits no request: {problem}")
