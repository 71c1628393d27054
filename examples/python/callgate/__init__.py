"""Client for callgate, a firewall between an LLM agent and its tools. It starts the daemon, and has no rules itself."""

from ._async import AsyncCallgate, AsyncSession
from ._sync import Callgate, Session
from ._types import Approval, CallgateError, Decision, Extracted, Fetched, Refused

__all__ = [
    "Approval",
    "AsyncCallgate",
    "AsyncSession",
    "Callgate",
    "CallgateError",
    "Decision",
    "Extracted",
    "Fetched",
    "Refused",
    "Session",
]
