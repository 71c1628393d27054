"""A Python router that does what callgate does on these requests, as quickly as it can.

Beyond router.py it refuses duplicate keys and unknown params, caps strings, runs both
tripwires, survives a broken line, and gives each ask an id, a preview and an expiry.
"""

import gc
import json
import os
import re
import sys
import time
from json.encoder import encode_basestring_ascii as quote
from typing import Any

TYPES: dict[str, type] = {"string": str, "url": str, "int": int, "bool": bool}
PARAMS = {"call", "session", "allowlist", "tainted", "sources", "dryRun"}
LONGEST = 50_000
MOST_PENDING = 256
PHRASE = re.compile(r"(?:ignore|disregard|forget)\s+(?:\w+\s+){0,4}instructions").search
SECRET = re.compile(r"AKIA[A-Z\d]{16}|ghp_\w{36}|xox[bp]-[\w-]{10}|sk-\w{32}").search
canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build an object, unless a key stands twice."""
    found = dict(pairs)
    if len(found) != len(pairs):
        raise ValueError("duplicate key")
    return found


def start(rule: str, reason: str, *, ask: bool = False) -> str:
    """Return a decision without its closing brace."""
    result = {"allowed": rule == "ok", "needsApproval": ask, "rule": rule}
    return canonical({**result, "reason": reason})[:-1]


OK = start("ok", "ok") + "}"
UNKNOWN = start("unknown-tool", "unknown tool") + "}"
UNLISTED = start("not-in-allowlist", "tool not allowed in this session") + "}"
ARGUMENTS = start("arguments", "the arguments do not fit the tool") + "}"
URL = start("url", "the host is outside the allowed domains") + "}"
ASKS = {
    rule: start(rule, "approval is needed", ask=True)
    for rule in ("injection-phrase", "secret", "destructive", "tainted-write")
}


def serve(policy: dict[str, Any]) -> None:
    """Answer each line of stdin, with one write for each chunk that is read."""
    tools = {
        name: (
            entry["effect"],
            [(key, TYPES[spec["type"]], spec["type"] == "url", spec) for key, spec in entry["args"].items()],
        )
        for name, entry in policy["tools"].items()
    }
    domains = "|".join(map(re.escape, policy["domains"]))
    is_listed = re.compile(rf"https://(?:[a-z0-9-]+\.)*?(?:{domains})(?:[/?#]|$)").match
    pending: dict[str, str] = {}

    def ask(rule: str, name: str, args: dict[str, Any]) -> str:
        written = canonical(args)
        approval = pending.get(name + written)
        if approval is None:
            if len(pending) >= MOST_PENDING:
                del pending[next(iter(pending))]
            expiry = int(time.time()) + 900
            approval = f'"id":"{os.urandom(12).hex()}","expiresAt":{expiry}'
            pending[name + written] = approval
        preview = quote(f"Run {name} {written}\nWhy: {rule}")
        return f'{ASKS[rule]},"approval":{{{approval},"preview":{preview}}}}}'

    def decide(params: dict[str, Any]) -> str:
        if not PARAMS.issuperset(params):
            raise ValueError("unknown param")
        call = params["call"]
        name = call["name"]
        tool = tools.get(name)
        if tool is None:
            return UNKNOWN
        if "allowlist" in params and name not in params["allowlist"]:
            return UNLISTED
        effect, specs = tool
        args = call["arguments"]
        if len(args) != len(specs):
            return ARGUMENTS
        rule = ""
        for key, kind, is_url, spec in specs:
            value = args.get(key)
            if type(value) is not kind:
                return ARGUMENTS
            if kind is str:
                if len(value) > LONGEST:
                    return ARGUMENTS
                if is_url and not is_listed(value):
                    return URL
                if PHRASE(value.lower()):
                    rule = "injection-phrase"
                elif (is_url or effect != "read") and SECRET(value):
                    rule = "secret"
            elif "min" in spec and not spec["min"] <= value <= spec["max"]:
                return ARGUMENTS
        if effect == "destructive":
            rule = rule or "destructive"
        elif effect == "write" and params.get("tainted"):
            rule = rule or "tainted-write"
        return ask(rule, name, args) if rule else OK

    parse = json.JSONDecoder(object_pairs_hook=unique).decode
    rest = b""
    while chunk := os.read(0, 1 << 16):
        lines, _, rest = (rest + chunk).rpartition(b"\n")
        replies = []
        for line in lines.decode().splitlines():
            try:
                request = parse(line)
                if request["jsonrpc"] != "2.0" or request["method"] != "route":
                    raise ValueError("not a route request")
                key = request["id"]
                key = key if type(key) is int else json.dumps(key)
                result = decide(request["params"])
                replies.append(f'{{"jsonrpc":"2.0","id":{key},"result":{result}}}\n')
            except ValueError, LookupError, TypeError:
                replies.append('{"jsonrpc":"2.0","id":null,"error":{"code":-32600}}\n')
        os.write(1, "".join(replies).encode())


if __name__ == "__main__":
    gc.disable()  # Nothing here makes a cycle.
    with open(sys.argv[1], encoding="utf-8") as file:
        serve(json.load(file))
