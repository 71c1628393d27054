from anthropic import Anthropic
from callgate import Callgate, Refused
from mail import MODEL, POLICY, REQUEST, SCHEMAS, TOOLS

client = Anthropic()
tools = [{"name": name, "input_schema": schema} for name, schema in SCHEMAS.items()]
messages = [{"role": "user", "content": REQUEST}]

with Callgate(POLICY) as gate:
    gate.observe("user", REQUEST)
    while True:
        reply = client.messages.create(model=MODEL, max_tokens=1024, messages=messages, tools=tools)
        if reply.stop_reason != "tool_use":
            break
        results = []
        for call in (block for block in reply.content if block.type == "tool_use"):
            try:
                result = {"content": gate.run(call.name, call.input, TOOLS.get(call.name))}
            except Refused as refusal:
                result = {"content": str(refusal), "is_error": True}
            results.append({"type": "tool_result", "tool_use_id": call.id, **result})
        messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]

print("".join(block.text for block in reply.content if block.type == "text"))
