import asyncio
import os
import sys

import pytest

from tests.services import DRAFT, QUESTION, TRUE, openai_error, reply

mcp = pytest.importorskip("mcp")


def test_the_official_client_researches_over_stdio(services):
    services.model = [DRAFT, reply(TRUE), DRAFT, openai_error(401, "Bad key")]
    arguments = ["-m", "reflexion", "mcp", "--max-tokens", "9000"]
    server = mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    progress = []

    async def note(done, total, message):
        progress.append(message)

    async def talk():
        async with mcp.Client(server) as client:
            tools = (await client.list_tools()).tools
            calls = [
                await client.call_tool("research", {"question": q}, progress_callback=note)
                for q in (QUESTION, " ", QUESTION)
            ]
            return tools, calls

    [tool], (answered, empty, failed) = asyncio.run(talk())
    assert (tool.name, list(tool.input_schema["properties"])) == ("research", ["question"])
    assert "claims" in tool.output_schema["properties"]
    assert answered.structured_content["claims"][0]["citations"][0]["quote"] == TRUE
    assert "1931 [1]" in answered.content[0].text
    assert f"Searched: {QUESTION}" in progress
    assert (answered.is_error, empty.is_error, failed.is_error) == (False, True, True)
    assert "reflexion resume" in failed.content[0].text
