import functools
import inspect
import json
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from typing import Any, cast

from ._async_pipe import AsyncPipe
from ._launch import Command, Policy, launch
from ._methods import Methods, given, ignore
from ._tools import Arguments, by_name, describe, frozen
from ._types import Approval, CallgateError, Decision, Extracted, Fetched, Refused
from ._wire import Params

type Later[T] = Coroutine[Any, Any, T]
Ask = Callable[[Approval], Awaitable[bool] | bool]


class AsyncConversation(
    Methods[
        Later[Decision],
        Later[list[Decision]],
        Later[bool],
        Later[Fetched],
        Later[str],
        Later[Extracted],
        Later[dict[str, Any]],
        Later[None],
    ]
):
    _pipe: AsyncPipe

    def _request(self, method: str, params: Params, read: Callable[[Any], object]) -> object:
        return self._pipe.request(method, params, read)

    async def run[T](
        self, name: str, arguments: Arguments, tool: Callable[..., Awaitable[T] | T], *, ask: Ask | None = None
    ) -> T:
        """As `Callgate.run`. The tool and `ask` may be plain or async."""
        text = frozen(arguments)
        await self._admit({"name": name, "arguments": text}, ask)
        try:
            result: T = await _settled(tool(**json.loads(text)))
        except Exception as error:
            await self.observe("tool", describe(error), tool=name, is_error=True)
            raise
        await self.observe("tool", result, tool=name)
        return result

    def guard[**P, T](
        self, tool: Callable[P, Awaitable[T] | T], *, name: str | None = None, ask: Ask | None = None
    ) -> Callable[P, Later[T]]:
        """As `Callgate.guard`. The wrapped tool is async."""
        named = by_name(tool)

        @functools.wraps(tool)
        async def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
            return await self.run(name or tool.__name__, named(*args, **kwargs), tool, ask=ask)

        return guarded

    async def _admit(self, call: object, ask: Ask | None) -> None:
        decision, cause = await self.route(call), None
        if decision.approval and ask:
            yes = await _settled(ask(decision.approval)) is True
            try:
                await (self.approve if yes else self.reject)(decision.approval.id)
            except CallgateError as error:
                if error.code is None:
                    raise
                cause = error
            if yes:
                decision = await self.route(call)
        if not decision.allowed:
            raise Refused(decision) from cause


class AsyncSession(AsyncConversation):
    """A named session, from `AsyncCallgate.open_session`."""

    def __init__(self, pipe: AsyncPipe, name: str) -> None:
        self._pipe = pipe
        self._scope = {"session": name}
        self.name = name

    async def close(self) -> None:
        await self._pipe.request("closeSession", dict(self._scope), ignore)

    async def __aenter__(self) -> AsyncSession:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncCallgate(AsyncConversation):
    """As `Callgate`, for the tasks of one event loop. `async with` or `start()` starts the daemon."""

    def __init__(
        self,
        policy: Policy = "callgate.yaml",
        *,
        command: Command = None,
        flags: Sequence[str] = (),
        timeout: float = 30,
        verbose: bool = False,
    ) -> None:
        self._launch = launch(policy, command, flags, verbose)
        self._pipe = AsyncPipe(timeout)

    async def start(self) -> AsyncCallgate:
        await self._pipe.start(*self._launch)
        return self

    async def open_session(
        self,
        name: str | None = None,
        *,
        allowlist: Sequence[str] | None = None,
        vars: Mapping[str, object] | None = None,
        parent: str | None = None,
        resume: bool | None = None,
    ) -> AsyncSession:
        params = given(session=name, allowlist=allowlist, vars=vars, parent=parent, resume=resume)
        return await self._pipe.request("openSession", params, lambda got: AsyncSession(self._pipe, got["session"]))

    async def close(self) -> None:
        await self._pipe.close()

    async def __aenter__(self) -> AsyncCallgate:
        return await self.start()

    async def __aexit__(self, *_: object) -> None:
        await self.close()


async def _settled[T](value: Awaitable[T] | T) -> T:
    return cast(T, await value if inspect.isawaitable(value) else value)
