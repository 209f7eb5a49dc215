"""A research agent that checks every sentence of its answer against the passage it cites."""
