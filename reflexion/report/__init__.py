"""A run as terminal text, Markdown or HTML. Import the view you need: each has its own cost."""
