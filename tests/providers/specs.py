"""Checks a request against the vendors' OpenAPI files, where ../shared holds them."""

import json
import re
from functools import cache
from urllib.parse import unquote, urlsplit

import yaml
from jsonschema import Draft202012Validator, FormatChecker

from tests.repo import SHARED

FOLDER = SHARED / "api-specs"
CLICKUP = ("clickup-api-v2-reference.json", "ClickUp_PUBLIC_API_V3.yaml")
NOTION = ("notion-openapi.json",)
# Notion's guide documents this key, and its OpenAPI file is a subset that lacks it.
UNLISTED_KEYS = {("POST", "/v1/pages"): {"markdown"}}


@cache
def load(name):
    text = (FOLDER / name).read_text("utf-8")
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return json.loads(text) if name.endswith(".json") else yaml.load(text, loader)


def resolved(spec, node):
    """With each reference replaced by its target. No request's schema refers to itself."""
    if isinstance(node, list):
        return [resolved(spec, item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" not in node:
        return {key: resolved(spec, value) for key, value in node.items()}
    target = spec
    for part in node["$ref"].split("/")[1:]:
        part = unquote(part).replace("~1", "/").replace("~0", "~")
        target = target[int(part) if isinstance(target, list) else part]
    return resolved(spec, target)


@cache
def operation(names, method, path):
    """Its parameters, its body's schema, and the values that the path gives."""
    for spec in map(load, names):
        base = urlsplit(spec["servers"][0]["url"]).path.rstrip("/")
        for template, methods in spec["paths"].items():
            match = re.fullmatch(re.sub(r"\{(\w+)}", r"(?P<\1>[^/]+)", base + template), path)
            if match and (found := methods.get(method.lower())):
                body = resolved(spec, found.get("requestBody"))
                schema = body and body["content"]["application/json"]["schema"]
                return resolved(spec, found.get("parameters", [])), schema, match.groupdict()
    return None


def faults(schema, value, where):
    validator = Draft202012Validator(schema, format_checker=FormatChecker())
    return [f"{where}: {error.message[:200]}" for error in validator.iter_errors(value)]


def typed(schema, text):
    try:
        return text if schema.get("type") == "string" else json.loads(text)
    except ValueError:
        return text


def violations(names, request):
    """Stricter than the files are: a key that they do not list is one too."""
    if not FOLDER.is_dir():
        return []
    if not (found := operation(names, request.method, request.path)):
        return [f"no operation {request.method} {request.path}"]
    parameters, schema, in_path = found
    given = {"path": in_path, "query": request.query, "header": request.headers}
    listed = {p["name"] for p in parameters if p["in"] == "query" and not p.get("deprecated")}
    problems = [f"unknown parameter {name}" for name in request.query if name not in listed]
    for parameter in parameters:
        name, value = parameter["name"], given[parameter["in"]].get(parameter["name"])
        if value is not None:
            problems += faults(parameter["schema"], typed(parameter["schema"], value), name)
        elif parameter.get("required"):
            problems.append(f"{name} is missing")
    if schema:
        keys = {*schema["properties"], *UNLISTED_KEYS.get((request.method, request.path), ())}
        problems += [f"unknown key {key}" for key in request.body or {} if key not in keys]
        problems += faults(schema, request.body, "body")
    return problems
