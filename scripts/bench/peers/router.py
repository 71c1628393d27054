"""The quickest `route` that the standard library allows.

It makes the checks that the workload exercises. It has no tripwires, approvals or
strict reading of JSON, all of which callgate pays for on the same requests. It
parses each read as one list, so a broken line would end it.
"""

import gc
import json
import os
import re
import sys
from typing import Any

# Types by argument, ranges, url arguments, and the reply when clean and when tainted.
Tool = tuple[dict[str, type], list[tuple[str, int, int]], list[str], str, str]

TYPES: dict[str, type] = {"string": str, "url": str, "int": int, "bool": bool}


def reply_end(rule: str, *, ask: bool = False) -> str:
    """Return all of a reply that comes after its id."""
    result = {
        "allowed": rule == "ok",
        "needsApproval": ask,
        "rule": rule,
        "reason": rule,
    }
    return f',"result":{json.dumps(result, separators=(",", ":"))}}}\n'


OK = reply_end("ok")
UNKNOWN = reply_end("unknown-tool")
UNLISTED = reply_end("not-in-allowlist")
ARGUMENTS = reply_end("arguments")
URL = reply_end("url")
DESTRUCTIVE = reply_end("destructive", ask=True)
REPLIES = {
    "read": (OK, OK),
    "write": (OK, reply_end("tainted-write", ask=True)),
    "destructive": (DESTRUCTIVE, DESTRUCTIVE),
}


def compile_tool(entry: dict[str, Any]) -> Tool:
    """Work out in advance all that does not depend on the call."""
    args = entry["args"].items()
    return (
        {key: TYPES[spec["type"]] for key, spec in args},
        [(key, spec["min"], spec["max"]) for key, spec in args if "min" in spec],
        [key for key, spec in args if spec["type"] == "url"],
        *REPLIES[entry["effect"]],
    )


def serve(policy: dict[str, Any]) -> None:
    """Answer each line of stdin, with one write for each chunk that is read."""
    find_tool = {name: compile_tool(e) for name, e in policy["tools"].items()}.get
    domains = "|".join(map(re.escape, policy["domains"]))
    is_listed = re.compile(rf"https://(?:[a-z0-9-]+\.)*?(?:{domains})(?:[/?#]|$)").match

    def decide(params: dict[str, Any]) -> str:
        call = params["call"]
        name = call["name"]
        tool = find_tool(name)
        if tool is None:
            return UNKNOWN
        if "allowlist" in params and name not in params["allowlist"]:
            return UNLISTED
        types, ranges, urls, clean, tainted = tool
        args = call["arguments"]
        if len(args) != len(types):
            return ARGUMENTS
        for key in types:
            if type(args.get(key)) is not types[key]:
                return ARGUMENTS
        for key, least, most in ranges:
            if not least <= args[key] <= most:
                return ARGUMENTS
        for key in urls:
            if not is_listed(args[key]):
                return URL
        return tainted if params.get("tainted") else clean

    parse = json.JSONDecoder().raw_decode
    rest = b""
    while chunk := os.read(0, 1 << 16):
        lines, _, rest = (rest + chunk).rpartition(b"\n")
        requests, _ = parse("[" + lines.decode().replace("\n", ",") + "]")
        replies = []
        for request in requests:
            key = request["id"]
            if type(key) is not int:
                key = json.dumps(key)
            replies.append(f'{{"jsonrpc":"2.0","id":{key}{decide(request["params"])}')
        os.write(1, "".join(replies).encode())


if __name__ == "__main__":
    gc.disable()  # Nothing here makes a cycle.
    with open(sys.argv[1], encoding="utf-8") as file:
        serve(json.load(file))
