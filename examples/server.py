"""The graph that `langgraph.json` serves. Pass your own options here."""

import reflexion

graph = reflexion.research_graph()
