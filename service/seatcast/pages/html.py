"""From a template to a page that holds its own style and script, and allows no others."""

import base64
import hashlib
from collections.abc import Iterable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from seatcast.pages import figures
from seatcast.pages.charts.chart import inline_svg, inline_swatch
from seatcast.pages.look import Look, colour_class
from seatcast.platform.web.links import link
from seatcast.platform.web.readers import Content
from seatcast.wording import language


def render(template: str, look: Look, colours: Iterable[str] = (), **context: Any) -> Content:
    style, script = _asset("page.css") + look.style_sheet(colours), _asset("page.js")
    # An open page can take a newer one's content in place only while this is the same.
    design = _hash(style + script)[8:24]
    html = fill(template, style=Markup(style), script=Markup(script), look=look, design=design, **context)
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src 'self' data:; "
        "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'"
    )
    headers = {"Content-Security-Policy": policy, "Content-Language": look.language.tag, "X-Design": design}
    return Content(html.encode(), "text/html", headers)


def fill(template: str, **context: Any) -> str:
    return _templates().get_template(template).render(**context)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


@cache
def _asset(name: str) -> str:
    return PackageLoader(__package__).get_source(_templates(), name)[0]


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"_": language._, "ngettext": language.ngettext, "link": link}
    templates.filters |= {
        "date": language.long_date,
        "number": language.number,
        "percent": language.percent,
        "signed": language.signed,
        "clock": language.clock,
        "zone_name": language.zone_name,
        "all_of": language.all_of,
        "chance": figures.chance,
        "span": figures.short_span,
        "share": figures.share,
        "colour_class": colour_class,
        "svg": lambda chart: Markup(inline_svg(chart)),
        "swatch": lambda key: Markup(inline_swatch(key)),
    }
    return templates
