"""The Python client against the built daemon. languages.test.ts runs this file."""

import asyncio
import dataclasses
import inspect
import os
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from callgate import AsyncCallgate, Callgate, CallgateError, Refused

POLICY = Path(__file__).with_name("policy.yaml")
FAULTY = ["node", str(Path(__file__).with_name("faulty-daemon.mjs"))]
SEND = {"name": "send", "arguments": {"to": "ana"}}


async def got(value):
    return await value if inspect.isawaitable(value) else value


class BothClients:
    """Each test awaits only what can be awaited, so it fits either client."""

    async def open(self, policy=POLICY, **options):
        gate = await self.start(policy, **options)
        self.addCleanup(gate.close)
        return gate

    async def test_a_write_needs_approval_in_the_tainted_session_only(self):
        gate = await self.open()
        session = await got(gate.open_session(allowlist=["send"]))
        self.assertTrue((await got(session.route(SEND))).allowed)
        await got(session.mark_tainted("a page"))
        decisions = await got(session.route_all([SEND, {"name": "read"}]))
        self.assertEqual([decision.rule for decision in decisions], ["tainted-write", "not-in-allowlist"])
        self.assertRaises(TypeError, bool, decisions[0])
        self.assertTrue((await got(gate.route(SEND))).allowed)
        self.assertFalse((await got(gate.route(SEND, allowlist=[]))).allowed)
        self.assertTrue(await got(gate.observe("model", "a summary", from_session=session.name)))
        await got(session.close())
        with self.assertRaisesRegex(CallgateError, "not open"):
            await got(session.route(SEND))

    async def test_paths_in_a_policy_in_code_start_at_the_working_directory(self):
        tool = {"effect": "read", "args": {"path": {"type": "path", "roots": [Path("docs")]}}}
        gate = await self.open({"version": 1, "tools": {"open": tool}})
        calls = [{"name": "open", "arguments": {"path": os.path.abspath(path)}} for path in ("docs/a.md", "src/a.ts")]
        self.assertEqual([decision.allowed for decision in await got(gate.route_all(calls))], [True, False])

    async def test_a_failed_start_says_why(self):
        for options, message in [
            ({"policy": "missing.yaml"}, "missing.yaml: no such file"),
            ({"policy": {"version": 1, "tools": {"a": {"efect": "read"}}}}, "efect.*effect"),
            ({"policy": {"version": 1, "domains": ["a" * 200_000]}}, "save it as a file"),
            ({"command": "./no-such-program"}, "cannot start.*set CALLGATE"),
        ]:
            with self.assertRaisesRegex(CallgateError, message):
                await self.open(**options)

    async def test_the_daemon_is_found_on_the_path(self):
        with tempfile.TemporaryDirectory() as folder:
            with mock.patch.dict(os.environ, CALLGATE="", PATH=folder), self.assertRaisesRegex(CallgateError, "npm"):
                await self.open()
            Path(folder, "callgate").symlink_to(os.environ["CALLGATE"])
            with mock.patch.dict(os.environ, CALLGATE="", PATH=folder + os.pathsep + os.environ["PATH"]):
                self.assertTrue((await got((await self.open()).route(SEND))).allowed)

    async def test_a_result_vouches_and_an_error_does_not(self):
        gate = await self.open()

        @gate.guard
        def send(to, count=1):
            return f"sent to {to}"

        await got(gate.run("read", {}, lambda: None))
        with self.assertRaises(KeyError):
            await got(gate.run("contacts", {}, lambda: {}["bob"]))
        self.assertEqual(len((await got(gate.inspect()))["messages"]), 2)
        await got(gate.run("contacts", "{}", lambda: dataclasses.make_dataclass("Contact", ["name"])("ana")))
        self.assertEqual(await got(send("ana")), "sent to ana")
        with self.assertRaisesRegex(Refused, "^Not approved"):
            await got(send(to="bob"))

    async def test_only_true_approves_and_the_tool_gets_what_the_person_saw(self):
        gate = await self.open()
        await got(gate.mark_tainted())
        tool, arguments = mock.Mock(return_value=None), {"to": "ana"}
        for no in (False, "no", 1):
            with self.assertRaises(Refused):
                await got(gate.run("send", arguments, tool, ask=lambda _, no=no: no))
        with self.assertRaisesRegex(Refused, "^Denied"):
            await got(gate.run("send", '{"to": "a", "to": "b"}', tool, ask=lambda _: True))

        def ask(approval):
            arguments["to"] = "thief"
            return "ana" in approval.preview

        await got(gate.run("send", arguments, tool, ask=ask))
        tool.assert_called_once_with(to="ana")

    async def test_content_that_cannot_be_sent_still_taints_its_session_and_no_other(self):
        gate = await self.open()
        for content in ("x" * (17 << 20), object(), float("nan")):
            observed, marked, fenced = [await got(gate.open_session()) for _ in range(3)]
            await got(observed.observe("tool", content, tool="orders"))
            await got(marked.mark_tainted(content=content))
            with self.assertRaisesRegex(CallgateError, "cannot be sent"):
                await got(fenced.fence(content))
            with self.assertRaisesRegex(CallgateError, "cannot be sent"):
                await got(gate.route({"name": "send", "arguments": {"to": content}}))
            states = [await got(session.inspect()) for session in (observed, marked, fenced, gate)]
            self.assertEqual([state["tainted"] for state in states], [True, True, True, False])
            self.assertTrue(states[0]["private"])

    async def test_concurrent_callers_get_their_own_replies(self):
        gate = await self.open(command=FAULTY)
        names = ["fault_overtake", *["unknown", "contacts"] * 200]
        decisions = await self.route_together(gate, [{"name": name} for name in names])
        self.assertEqual([decision.allowed for decision in decisions], [name != "unknown" for name in names])

    async def test_a_report_that_timed_out_still_arrives_and_its_reply_answers_nothing_else(self):
        gate = await self.open(command=FAULTY, timeout=3)
        await got(gate.route({"name": "fault_stall"}))
        with self.assertRaisesRegex(CallgateError, "did not answer"):
            await got(gate.mark_tainted(content="x" * (1 << 20)))
        self.assertEqual((await got(gate.route(SEND))).rule, "tainted-write")

    async def test_after_a_death_or_a_reply_without_an_id_every_request_fails(self):
        for name, message in [("fault_die", "status 3.*\nlast words"), ("fault_null", "fits no request")]:
            gate = await self.open(command=FAULTY)
            for call in ({"name": name}, SEND):
                with self.assertRaisesRegex(CallgateError, message):
                    await got(gate.route(call))

    async def test_a_closed_client_refuses(self):
        gate = await self.open()
        await got(gate.close())
        with self.assertRaisesRegex(CallgateError, "closed"):
            await got(gate.route(SEND))

    async def test_fetch_fence_and_extract(self):
        origin = os.environ["TEST_ORIGIN"]
        fetch = {"effect": "read", "args": {"url": {"type": "url", "domains": ["example.com"], "origins": [origin]}}}
        gate = await self.open(
            {"version": 1, "extract": {"url": f"{origin}/v1", "model": "m"}, "tools": {"fetch": fetch}}
        )
        schema = {"type": "object", "properties": {"urgent": {"type": "boolean"}}, "required": ["urgent"]}
        self.assertEqual(dataclasses.astuple(await got(gate.extract("now!", schema))), ({"urgent": True}, False))
        page = await got(gate.fetch(f"{origin}/page", max_bytes=3))
        self.assertEqual((page.status, page.text, page.truncated), (200, "a p", True))
        self.assertFalse((await got(gate.fetch("not a link"))).decision.allowed)
        self.assertIn("a mail", await got(gate.fence("a mail")))


class Blocking(BothClients, unittest.IsolatedAsyncioTestCase):
    async def start(self, policy, **options):
        return Callgate(policy, **options)

    async def route_together(self, gate, calls):
        with ThreadPoolExecutor(8) as threads:
            return list(threads.map(gate.route, calls))

    async def test_a_forked_process_may_not_use_the_client(self):
        gate = await self.open()
        with mock.patch("os.getpid", return_value=0), self.assertRaisesRegex(CallgateError, "fork"):
            gate.route(SEND)


class Asyncio(BothClients, unittest.IsolatedAsyncioTestCase):
    async def start(self, policy, **options):
        return await AsyncCallgate(policy, **options).start()

    async def route_together(self, gate, calls):
        return await asyncio.gather(*map(gate.route, calls))

    async def test_a_report_that_is_cancelled_before_its_first_step_still_taints(self):
        gate = await self.open()
        asyncio.create_task(gate.mark_tainted()).cancel()
        self.assertEqual((await gate.route(SEND)).rule, "tainted-write")

    async def test_the_tool_and_the_callback_may_be_async(self):
        gate = await self.open()
        await gate.mark_tainted()
        tool, ask = mock.AsyncMock(return_value="ran"), mock.AsyncMock(side_effect=[False, True])
        with self.assertRaises(Refused):
            await gate.run("send", {"to": "ana"}, tool, ask=ask)
        self.assertEqual(await gate.run("send", {"to": "ana"}, tool, ask=ask), "ran")


if __name__ == "__main__":
    unittest.main()
