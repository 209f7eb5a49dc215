"""Where evidence comes from: web services, the user's documents, and the user's own backends."""

from reflexion.search.backend import Backend
from reflexion.search.opening import open_sources
from reflexion.search.sources import Sources

__all__ = ["Backend", "Sources", "open_sources"]
