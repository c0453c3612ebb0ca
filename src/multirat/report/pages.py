"""Filling a page's template. Every value is escaped, and figures go in as images."""

import base64
from typing import Any

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("multirat.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["svg_url"] = lambda svg: (
    "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
)
_TEMPLATES.filters["unbroken"] = lambda text: text.replace(" %", "\N{NO-BREAK SPACE}%")


def fill_page(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
