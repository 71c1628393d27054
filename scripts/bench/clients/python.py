"""Median round trips in µs, of each client and of a bare pipe that also writes and parses JSON. They take turns.

From the project's root: python3 scripts/bench/clients/python.py [CALLS]
"""

import asyncio
import json
import statistics
import subprocess
import sys
from time import perf_counter

sys.path.insert(0, "examples/python")
from callgate import AsyncCallgate, Callgate

CALLS = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
TURNS = 20
POLICY = "examples/callgate.yaml"
COMMAND = ["node", "dist/callgate.mjs"]
SERVE = [*COMMAND, "serve", "--quiet", "--policy", POLICY]
CALL = {"name": "fetch", "arguments": {"url": "https://docs.example.com/guide"}}


def request():
    return (json.dumps({"jsonrpc": "2.0", "id": 1, "method": "route", "params": {"call": CALL}}) + "\n").encode()


async def medians(**ways):
    times = {name: [] for name in ways}
    for _ in range(TURNS):
        for name, route in ways.items():
            for _ in range(CALLS // TURNS):
                before = perf_counter()
                allowed = route()
                if not isinstance(allowed, bool):
                    allowed = await allowed
                times[name].append(perf_counter() - before)
                assert allowed
    return {name: round(statistics.median(seconds) * 1e6, 1) for name, seconds in times.items()}


async def blocking(child, gate):
    def bare():
        child.stdin.write(request())
        child.stdin.flush()
        return json.loads(child.stdout.readline())["result"]["allowed"]

    return await medians(bare=bare, client=lambda: gate.route(CALL).allowed)


async def with_asyncio():
    child = await asyncio.create_subprocess_exec(*SERVE, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    async def bare():
        child.stdin.write(request())
        return json.loads(await child.stdout.readline())["result"]["allowed"]

    async def client():
        return (await gate.route(CALL)).allowed

    async with AsyncCallgate(POLICY, command=COMMAND) as gate:
        result = await medians(bare=bare, client=client)
    child.stdin.close()
    await child.wait()
    return result


with (
    subprocess.Popen(SERVE, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as pipe,
    Callgate(POLICY, command=COMMAND) as own,
):
    results = {"Python": asyncio.run(blocking(pipe, own))}
print(json.dumps({**results, "Python asyncio": asyncio.run(with_asyncio())}))
