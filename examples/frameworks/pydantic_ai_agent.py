import asyncio
from dataclasses import dataclass

from callgate import AsyncCallgate, Refused
from mail import MODEL, POLICY, REQUEST, TOOLS
from pydantic_ai import Agent, FunctionToolset, WrapperToolset


@dataclass
class Guarded(WrapperToolset):
    gate: AsyncCallgate

    async def call_tool(self, name, tool_args, ctx, tool):
        try:
            return await self.gate.run(name, tool_args, lambda **args: self.wrapped.call_tool(name, args, ctx, tool))
        except Refused as refusal:
            return str(refusal)


async def main():
    async with AsyncCallgate(POLICY) as gate:
        agent = Agent(f"openai-chat:{MODEL}", toolsets=[Guarded(FunctionToolset(list(TOOLS.values())), gate)])
        await gate.observe("user", REQUEST)
        print((await agent.run(REQUEST)).output)


asyncio.run(main())
