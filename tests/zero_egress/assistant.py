"""Starts the MCP server that its arguments name, and calls a tool, as an assistant would."""

import os
import sys

import anyio
from mcp import ClientSession, StdioServerParameters, stdio_client


async def main(command, *arguments):
    server = StdioServerParameters(command=command, args=list(arguments), env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        assert not (await session.call_tool("list_documents")).is_error


anyio.run(main, *sys.argv[1:])
