"""One way to call any chat model: within the limits, with retries, and with a validated reply."""

from reflexion.models.choose import open_model
from reflexion.models.model import Model

__all__ = ["Model", "open_model"]
