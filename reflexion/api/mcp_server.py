"""The MCP server. A client chooses only the question; the sources and budgets are fixed."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from reflexion.aio import in_thread
from reflexion.api.research import job_for, required_question, sources_of
from reflexion.api.running import execute
from reflexion.errors import RunError, SetupError
from reflexion.events import Event
from reflexion.research.state import Researcher
from reflexion.run import Run
from reflexion.settings import Settings

_ENDED = object()


def build_server(
    researcher: Researcher, options: Mapping[str, Any], settings: Settings
) -> MCPServer:
    server = MCPServer("reflexion", log_level="WARNING")
    hints = ToolAnnotations(read_only_hint=True, open_world_hint=not researcher.sources.local)

    @server.tool(annotations=hints)
    async def research(question: str, context: Context) -> Annotated[CallToolResult, Run]:
        """Research a question. In the answer, [n] marks a sentence that a quoted passage supports,
        and [unverified] one that none does. `unanswered` lists what the sources leave open."""
        events: asyncio.Queue[Any] = asyncio.Queue()
        relay = asyncio.create_task(_report(events, context))
        try:
            question, current = required_question(question), researcher
            if options.get("docs"):
                # The server outlives edits to the documents, and reopening their index is quick.
                current = replace(current, sources=await in_thread(sources_of, options, settings))
            job = job_for(current, question, options, events.put_nowait)
            # A task of its own, so that a client's cancellation leaves the run time to save itself.
            run = await asyncio.create_task(execute(job, settings, save=True))
        except SetupError as error:
            return CallToolResult(content=[TextContent(text=str(error))], is_error=True)
        except RunError as error:
            run = error.run
        finally:
            events.put_nowait(_ENDED)
            await relay
        text = str(run)
        if run.resumable:
            why = run.error or f"The run stopped at its {run.stop_reason}."
            text += f"\n\n{why} Carry on with: reflexion resume {run.id}"
        return CallToolResult(
            content=[TextContent(text=text)],
            structured_content=run.model_dump(mode="json"),
            is_error=run.error is not None,
        )

    return server


async def _report(events: "asyncio.Queue[Any]", context: Context) -> None:
    count = 0
    while (event := await events.get()) is not _ENDED:
        if message := _describe(event):
            count += 1
            await context.report_progress(count, message=message)


def _describe(event: Event) -> str | None:
    match event["event"]:
        case "step":
            return f"Round {event['round']}: {event['name']}"
        case "search":
            return f"Searched: {event['query']}"
        case "check":
            return f"{event['supported']} of {event['claims']} sentences are supported"
    return event.get("message")
