"""What the two clients' tool wrappers share."""

import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any

from ._types import CallgateError

Arguments = Mapping[str, Any] | str


def frozen(arguments: Arguments) -> str:
    """Text cannot change between the check and the run, as an object can."""
    try:
        return arguments if isinstance(arguments, str) else json.dumps(dict(arguments), allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise CallgateError(f"a guarded tool's arguments must be JSON: {error}") from error


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def by_name(tool: Callable[..., object]) -> Callable[..., dict[str, Any]]:
    """Returns a function that names the arguments of a use of the tool. Defaults are the host's own, and left out."""
    parameters = inspect.signature(tool).parameters.values()
    if any(p.kind in (p.POSITIONAL_ONLY, p.VAR_POSITIONAL) for p in parameters):
        raise TypeError("a policy knows arguments by name, so a guarded tool takes no *args or positional-only ones")
    names = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]

    def name(*args: object, **kwargs: object) -> dict[str, Any]:
        if len(args) > len(names):
            raise TypeError(f"the tool takes {len(names)} positional arguments, not {len(args)}")
        return dict(**dict(zip(names, args, strict=False)), **kwargs)

    return name
