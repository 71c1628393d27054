"""How the daemon is found and started, and what it says on stderr."""

import contextlib
import json
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ._types import CallgateError

Path = str | os.PathLike[str]
Policy = Path | Mapping[str, Any]
Command = Path | Sequence[str] | None

HOW_TO_GET = (
    "In callgate's folder run `npm install`, then put dist/callgate.mjs on PATH as `callgate` (`npm link` does), "
    "or set CALLGATE to its path."
)
POLICY_VARIABLE = "CALLGATE_POLICY"
MOST_POLICY_BYTES = 120_000  # Linux takes 128 KiB in one environment variable.
STDERR_KEPT = 8192


def launch(policy: Policy, command: Command, flags: Sequence[str], verbose: bool) -> tuple[list[str], dict[str, str]]:
    """Returns the daemon's command line and environment."""
    if command is None:
        command = os.environ.get("CALLGATE") or shutil.which("callgate")
    if not command:
        raise CallgateError(f"cannot find callgate. {HOW_TO_GET}")
    words = [os.fspath(command)] if isinstance(command, str | os.PathLike) else list(command)
    env = dict(os.environ)
    if isinstance(policy, Mapping):
        env[POLICY_VARIABLE] = _policy_text(policy)
        where = f"--policy-env={POLICY_VARIABLE}"
    else:
        where = f"--policy={os.fspath(policy)}"
    return [*words, "serve", where, *([] if verbose else ["--quiet"]), *flags], env


def cannot_start(error: OSError) -> CallgateError:
    return CallgateError(f"cannot start callgate: {error}. {HOW_TO_GET}")


def _policy_text(policy: Mapping[str, Any]) -> str:
    text = json.dumps(dict(policy), separators=(",", ":"), allow_nan=False, default=os.fspath)
    if len(text) > MOST_POLICY_BYTES:
        raise CallgateError(
            f"a policy in code may hold {MOST_POLICY_BYTES} bytes; save it as a file, and give its path"
        )
    return text


class Stderr:
    """Holds the daemon's words back for the error of a failed start, and afterwards passes them on."""

    def __init__(self) -> None:
        self._said = b""
        self._started = False

    def hear(self, data: bytes) -> None:
        self._said = (self._said + data)[-STDERR_KEPT:]
        if self._started:
            _show(data)

    def mark_started(self) -> None:
        self._started = True
        _show(self._said)

    def why_ended(self, status: int | None) -> str:
        return f"callgate ended (status {status})\n{self._said.decode(errors='replace')}".strip()


def _show(data: bytes) -> None:
    with contextlib.suppress(OSError, ValueError, AttributeError):  # The host's stderr may be closed, or None.
        sys.stderr.write(data.decode(errors="replace"))
