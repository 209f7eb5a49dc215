"""Schemas on their way to a model, and lenient reading of what comes back."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

Shape = Mapping[str, Mapping[str, Any]]

_TAG = r"(?:think|thinking|reasoning)"
_THOUGHT = re.compile(rf"<{_TAG}>.*?(?:</{_TAG}>|\Z)", re.DOTALL | re.IGNORECASE)
_UNOPENED_THOUGHT = re.compile(rf"\A.*</{_TAG}>", re.DOTALL | re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s*"')
_MOST_STARTS = 50


def wire_schema(schema: type[BaseModel], shape: Shape | None = None) -> dict[str, Any]:
    """A flat JSON Schema with every field required, as strict mode and grammars want it.

    `shape` picks and orders the fields, and adds keywords such as `maxItems` to each.
    """
    full = schema.model_json_schema()
    definitions = full.pop("$defs", {})

    def flatten(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            return flatten(definitions[node["$ref"].rsplit("/", 1)[-1]])
        flat = {key: value for key, value in node.items() if key not in ("title", "default")}
        if "items" in flat:
            flat["items"] = flatten(flat["items"])
        if "anyOf" in flat:
            flat["anyOf"] = [flatten(option) for option in flat["anyOf"]]
        if "properties" in flat:
            flat["properties"] = {name: flatten(one) for name, one in flat["properties"].items()}
            flat |= {"required": list(flat["properties"]), "additionalProperties": False}
        return flat

    flat = flatten(full)
    if shape:
        flat["properties"] = {name: {**flat["properties"][name], **shape[name]} for name in shape}
        flat["required"] = list(shape)
    return flat


def without_thoughts(text: str) -> str:
    return _UNOPENED_THOUGHT.sub("", _THOUGHT.sub("", text)).strip()


def storable(value: Any) -> Any:
    """`value` without the NULs and lone surrogates that JSON allows and databases refuse."""
    if isinstance(value, str):
        return value.replace("\0", "").encode(errors="replace").decode()
    if isinstance(value, list):
        return [storable(item) for item in value]
    if isinstance(value, dict):
        return {key: storable(item) for key, item in value.items()}
    return value


def objects_in(text: str) -> Iterator[dict[str, Any]]:
    """The JSON objects in `text`, fenced or bare, with any tool-call wrapping removed."""
    decoder = json.JSONDecoder(strict=False)
    position = 0
    for _ in range(_MOST_STARTS):
        start = _OBJECT_START.search(text, position)
        if start is None:
            return
        try:
            found, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.end()
            continue
        inner = found.get("arguments", found.get("parameters"))
        if isinstance(inner, str):
            yield from objects_in(inner)
        else:
            yield inner if isinstance(inner, dict) else found


def attempts_json(text: str, schema: type[BaseModel]) -> bool:
    """Whether `text` is a try at the schema, however broken, and so must not pass as prose."""
    field_names = "|".join(schema.model_fields)
    opens_as_json = re.match(r"\s*(```(json)?\s*|<tool_call>\s*)?\{", text)
    return bool(opens_as_json or re.search(rf"""["']({field_names})["']\s*:""", text))


def merged(calls: list[dict[str, Any]]) -> dict[str, Any]:
    """Several tool calls in one turn read as one: the first, with the others' list items."""
    first = dict(calls[0])
    for later in calls[1:]:
        for name, value in later.items():
            if not first.get(name):
                first[name] = value
            elif isinstance(value, list) and isinstance(first[name], list):
                first[name] = first[name] + [item for item in value if item not in first[name]]
    return first
