"""The daemon's methods, written once for the blocking and the asyncio client."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any, Literal, cast

from ._types import Decision, Extracted, Fetched, read_decision
from ._wire import Params


class Methods[OneDecision, Decisions, Flag, Page, Text, Fields, Record, Nothing](ABC):
    """Each parameter is a kind of result: the value in one client, a coroutine that gives it in the other."""

    _scope: Mapping[str, str] = {}
    """Names the session. Empty for the connection's own."""

    @abstractmethod
    def _request(self, method: str, params: Params, read: Callable[[Any], object]) -> object: ...

    def route(
        self,
        call: object,
        *,
        allowlist: Sequence[str] | None = None,
        tainted: bool | None = None,
        sources: Mapping[str, str] | None = None,
        dry_run: bool | None = None,
    ) -> OneDecision:
        """Decides `{"name": ..., "arguments": ...}`, or a provider's own tool call."""
        options = given(allowlist=allowlist, tainted=tainted, sources=sources, dryRun=dry_run)
        return cast(OneDecision, self._request("route", {"call": call, **options, **self._scope}, read_decision))

    def route_all(
        self,
        calls: Sequence[object],
        *,
        allowlist: Sequence[str] | None = None,
        tainted: bool | None = None,
        sources: Mapping[str, str] | None = None,
        dry_run: bool | None = None,
    ) -> Decisions:
        """Decides the calls of one model turn, against the taint as it stood before the turn."""
        params = given(calls=calls, allowlist=allowlist, tainted=tainted, sources=sources, dryRun=dry_run)
        return cast(Decisions, self._request("routeAll", {**params, **self._scope}, _read_decisions))

    def mark_tainted(self, source: str | None = None, content: object = None) -> Nothing:
        params = given(**self._scope, source=source, content=content)
        return cast(Nothing, self._request("markTainted", params, ignore))

    def observe(
        self,
        source: Literal["system", "user", "tool", "model"],
        content: object,
        *,
        tool: str | None = None,
        is_error: bool | None = None,
        from_session: str | None = None,
        origin: str | None = None,
    ) -> Flag:
        """Reports something that entered the model's context. Returns whether the session is tainted now."""
        params = given(**self._scope, tool=tool, isError=is_error, origin=origin, **{"from": from_session})
        params |= {"source": source, "content": content}
        return cast(Flag, self._request("observe", params, itemgetter("tainted")))

    def fetch(
        self,
        url: str,
        *,
        tool: str | None = None,
        allowlist: Sequence[str] | None = None,
        sources: Mapping[str, str] | None = None,
        timeout_seconds: float | None = None,
        max_bytes: int | None = None,
    ) -> Page:
        """Has the daemon check a URL and request it."""
        params = given(**self._scope, url=url, tool=tool, allowlist=allowlist, sources=sources)
        params |= given(timeoutSeconds=timeout_seconds, maxBytes=max_bytes)
        return cast(Page, self._request("fetch", params, _read_page))

    def fence(self, content: object, *, source: str | None = None) -> Text:
        """Taints the session, and returns the content wrapped in a notice that it is data."""
        params = given(**self._scope, source=source) | {"content": content}
        return cast(Text, self._request("fence", params, itemgetter("text")))

    def extract(
        self, content: object, schema: Mapping[str, Any], *, instructions: str | None = None, source: str | None = None
    ) -> Fields:
        """Has a model without tools read the content, and fill in the fields of a JSON Schema."""
        params = given(**self._scope, schema=schema, instructions=instructions, source=source) | {"content": content}
        return cast(Fields, self._request("extract", params, lambda got: Extracted(got["value"], got["tainted"])))

    def inspect(self) -> Record:
        """The session's state, under the protocol's own names: `tainted`, `taintedBy`, `approvals` and so on."""
        return cast(Record, self._request("inspect", dict(self._scope), dict))

    def approve(self, id: str, signature: str | None = None) -> Nothing:
        return cast(Nothing, self._request("approve", given(id=id, signature=signature), ignore))

    def reject(self, id: str) -> Nothing:
        return cast(Nothing, self._request("reject", {"id": id}, ignore))


def given(**params: object) -> Params:
    return {name: value for name, value in params.items() if value is not None}


def ignore(_result: object) -> None:
    return None


def _read_page(page: dict[str, Any]) -> Fetched:
    details = page.get("status"), page.get("contentType"), page.get("text"), page.get("truncated", False)
    return Fetched(read_decision(page["decision"]), page["url"], *details)


def _read_decisions(result: dict[str, Any]) -> list[Decision]:
    return [read_decision(decision) for decision in result["decisions"]]
