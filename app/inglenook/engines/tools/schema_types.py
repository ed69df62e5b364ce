"""Corrects the usual mistakes in a tool's schema, which other apps only show to the model."""

from typing import Any

_TYPES = {name: name for name in ("string", "integer", "number", "boolean", "array", "object")}
_TYPES |= {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_TYPES |= {"list": "array", "dict": "object", "null": "null"}
_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_INNER = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf")


def with_standard_types(schema: Any) -> Any:
    """Ollama's client writes a union as "integer, string". A type that is unknown allows any."""
    if isinstance(schema, list):
        return list(map(with_standard_types, schema))
    if isinstance(schema, str):  # A type, in its schema's place.
        schema = {"type": schema}
    if not isinstance(schema, dict):
        return schema
    corrected: dict[str, Any] = {}
    for key, value in schema.items():
        if key == "type":
            names = value if isinstance(value, list) else str(value).split(",")
            types = [_TYPES.get(str(name).strip().lower()) for name in names]
            if types and all(types):
                corrected[key] = types if len(types) > 1 else types[0]
        elif key in _BY_NAME:
            if isinstance(value, dict):  # PHP writes [] for an empty map.
                corrected[key] = {name: with_standard_types(each) for name, each in value.items()}
        elif value is not None or key in ("const", "default"):  # Go writes null for an empty map.
            corrected[key] = with_standard_types(value) if key in _INNER else value
    return corrected
