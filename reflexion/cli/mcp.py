"""`reflexion mcp`."""

from reflexion.cli import options as flag
from reflexion.cli.running import say
from reflexion.errors import require_extra


def mcp(
    model: flag.Model = None,
    search: flag.Search = None,
    docs: flag.Docs = None,
    allow_domain: flag.AllowDomain = None,
    block_domain: flag.BlockDomain = None,
    max_iterations: flag.MaxIterations = None,
    checker: flag.Checker = None,
    strict: flag.Strict = False,
    persona: flag.Persona = None,
    words: flag.Words = None,
    prompts: flag.Prompts = None,
    max_cost: flag.MaxCost = None,
    price: flag.Price = None,
    max_tokens: flag.MaxTokens = None,
    deadline: flag.Deadline = None,
) -> None:
    """Offer `research` to an MCP client over stdio. Limits hold for each question."""
    options = flag.research_options(locals())
    require_extra("mcp", "The MCP server", "mcp")

    from reflexion.api.mcp_server import build_server
    from reflexion.api.research import open_researcher
    from reflexion.report.progress import Progress
    from reflexion.settings import load_settings

    settings = load_settings()
    with Progress() as progress:
        researcher = open_researcher(options, settings, progress)
    say("Reflexion is serving MCP on standard input and output.")
    build_server(researcher, options, settings).run()
