from callgate import Callgate, Refused
from mail import MODEL, POLICY, REQUEST, SCHEMAS, TOOLS
from openai import OpenAI

client = OpenAI()
tools = [{"type": "function", "function": {"name": name, "parameters": schema}} for name, schema in SCHEMAS.items()]
messages = [{"role": "user", "content": REQUEST}]

with Callgate(POLICY) as gate:
    gate.observe("user", REQUEST)
    while True:
        reply = client.chat.completions.create(model=MODEL, messages=messages, tools=tools).choices[0].message
        messages.append(reply)
        if not reply.tool_calls:
            break
        for call in reply.tool_calls:
            try:
                result = gate.run(call.function.name, call.function.arguments, TOOLS.get(call.function.name))
            except Refused as refusal:
                result = str(refusal)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

print(reply.content)
