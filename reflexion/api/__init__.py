"""The library's front door, where settings and options become objects."""

from reflexion.api.runs import load_run

__all__ = ["load_run"]
