from callgate import Callgate, Refused
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain.messages import ToolMessage
from mail import MODEL, POLICY, REQUEST, TOOLS


@wrap_tool_call
def tell_the_model(request, handler):
    try:
        return handler(request)
    except Refused as refusal:
        return ToolMessage(str(refusal), tool_call_id=request.tool_call["id"], status="error")


with Callgate(POLICY) as gate:
    agent = create_agent(f"openai:{MODEL}", [gate.guard(tool) for tool in TOOLS.values()], middleware=[tell_the_model])
    gate.observe("user", REQUEST)
    print(agent.invoke({"messages": [REQUEST]})["messages"][-1].text)
