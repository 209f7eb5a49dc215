"""Search services on the web, and the reading of whole pages."""
