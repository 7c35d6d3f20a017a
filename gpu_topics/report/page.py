"""Puts a report's data, style and script into one HTML page."""

import base64
import hashlib
import json
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

import gpu_topics

_SCRIPTS = ("dom", "line_chart", "shares", "search", "browser", "topic", "main")


def render(data: dict[str, Any], **texts: Any) -> bytes:
    """`data` is for the script and `texts` are for the template. Neither can become markup."""
    style = _asset("style.css")
    script = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS)])
    encoded = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    templates = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = templates.from_string(_asset("page.html")).render(
        # The browser then runs only this script and style, and fetches nothing.
        policy=f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}",
        style=Markup(style),
        script=Markup(script),
        data=Markup(encoded.replace("<", "\\u003c")),
        version=gpu_topics.__version__,
        **texts,
    )
    return page.encode(errors="replace")


def _asset(name: str) -> str:
    return (files("gpu_topics.report") / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
