from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn


@dataclass(slots=True)
class Approval:
    id: str
    preview: str
    """The call, written for the person who decides."""
    expires_at: str


@dataclass(slots=True)
class Decision:
    allowed: bool
    needs_approval: bool
    """Implies that `allowed` is false."""
    rule: str
    reason: str
    """Safe to hand back to the model."""
    approval: Approval | None = None
    addresses: Mapping[str, Sequence[str]] | None = None
    """For each host that was looked up, the addresses that were checked."""
    would_be: str | None = None
    """In report-only mode, the verdict that was not enforced."""

    def __bool__(self) -> NoReturn:
        # Or `if gate.route(call):` would run every call.
        raise TypeError("a Decision is neither true nor false; test its `allowed`")


@dataclass(slots=True)
class Fetched:
    decision: Decision
    """On the last URL that was tried. The fields after `url` are set only if it allows."""
    url: str
    status: int | None
    content_type: str | None
    text: str | None
    truncated: bool


@dataclass(slots=True)
class Extracted:
    value: dict[str, Any]
    tainted: bool


class CallgateError(Exception):
    """No answer could be had. Treat it as a refusal."""

    def __init__(self, message: str, code: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        """The JSON-RPC error code, if the daemon itself turned the request down."""


class Refused(Exception):
    """A guarded call did not run. Its text is safe to hand back to the model."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        return f"{'Not approved' if self.decision.needs_approval else 'Denied'}: {self.decision.reason}"


def read_decision(result: dict[str, Any]) -> Decision:
    held = result.get("approval")
    return Decision(
        result["allowed"] is True,
        result["needsApproval"],
        result["rule"],
        result["reason"],
        Approval(held["id"], held["preview"], held["expiresAt"]) if held else None,
        result.get("addresses"),
        result.get("wouldBe"),
    )
