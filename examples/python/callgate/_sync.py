import functools
import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._launch import Command, Policy, launch
from ._methods import Methods, given
from ._pipe import Pipe
from ._tools import Arguments, by_name, describe, frozen
from ._types import Approval, CallgateError, Decision, Extracted, Fetched, Refused
from ._wire import Params

Ask = Callable[[Approval], bool]


class Conversation(Methods[Decision, list[Decision], bool, Fetched, str, Extracted, dict[str, Any], None]):
    _pipe: Pipe

    def _request(self, method: str, params: Params, read: Callable[[Any], object]) -> object:
        return read(self._pipe.request(method, params))

    def run[T](self, name: str, arguments: Arguments, tool: Callable[..., T], *, ask: Ask | None = None) -> T:
        """Routes a call, runs the tool on a copy of the checked arguments, and reports its result or error.

        `arguments` is a mapping or JSON text. `ask` asks a person, and only `True` approves. Raises `Refused` if the
        call may not run.
        """
        if inspect.iscoroutinefunction(tool):
            raise TypeError("guard an async tool with AsyncCallgate")
        text = frozen(arguments)
        self._admit({"name": name, "arguments": text}, ask)
        try:
            result = tool(**json.loads(text))
        except Exception as error:
            self.observe("tool", describe(error), tool=name, is_error=True)
            raise
        self.observe("tool", result, tool=name)
        return result

    def guard[**P, T](self, tool: Callable[P, T], *, name: str | None = None, ask: Ask | None = None) -> Callable[P, T]:
        """Wraps or decorates a tool so that each use of it goes through `run`."""
        named = by_name(tool)

        @functools.wraps(tool)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
            return self.run(name or tool.__name__, named(*args, **kwargs), tool, ask=ask)

        return guarded

    def _admit(self, call: object, ask: Ask | None) -> None:
        """Returns only if the daemon allows the call."""
        decision, cause = self.route(call), None
        if decision.approval and ask:
            yes = ask(decision.approval) is True
            try:
                (self.approve if yes else self.reject)(decision.approval.id)
            except CallgateError as error:
                # It may have lapsed, or have been answered elsewhere or with a signature. Routing again settles that.
                if error.code is None:
                    raise
                cause = error
            if yes:
                decision = self.route(call)
        if not decision.allowed:
            raise Refused(decision) from cause


class Session(Conversation):
    """A named session, from `Callgate.open_session`."""

    def __init__(self, pipe: Pipe, name: str) -> None:
        self._pipe = pipe
        self._scope = {"session": name}
        self.name = name

    def close(self) -> None:
        self._pipe.request("closeSession", dict(self._scope))

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Callgate(Conversation):
    """Starts a daemon, and is the connection's own session. Threads may share it.

    `policy` is a file's path, or the policy itself, whose paths start at the working directory. `command` defaults to
    the CALLGATE variable, then `callgate` on PATH. `flags` go to `callgate serve`. `timeout` is in seconds, for each
    request. `verbose` prints each refusal on stderr.
    """

    def __init__(
        self,
        policy: Policy = "callgate.yaml",
        *,
        command: Command = None,
        flags: Sequence[str] = (),
        timeout: float = 30,
        verbose: bool = False,
    ) -> None:
        self._pipe = Pipe(*launch(policy, command, flags, verbose), timeout)

    def open_session(
        self,
        name: str | None = None,
        *,
        allowlist: Sequence[str] | None = None,
        vars: Mapping[str, object] | None = None,
        parent: str | None = None,
        resume: bool | None = None,
    ) -> Session:
        params = given(session=name, allowlist=allowlist, vars=vars, parent=parent, resume=resume)
        return Session(self._pipe, self._pipe.request("openSession", params)["session"])

    def close(self) -> None:
        """Lets the daemon finish what it was sent, and waits for its end."""
        self._pipe.close()

    def __enter__(self) -> Callgate:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
