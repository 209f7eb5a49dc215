"""The research agent. Start with `graph.py`."""
