"""From the project's root: python3 examples/python/quickstart.py"""

from callgate import Callgate

pay = {"name": "send_money", "arguments": {"iban": "DE89370400440532013000", "amount": 20}}

with Callgate("examples/callgate.yaml") as gate:
    print("clean: allowed", gate.route(pay).allowed)

    gate.mark_tainted("a web page")
    decision = gate.route(pay)
    print("tainted: allowed", decision.allowed, "needs approval", decision.needs_approval)
