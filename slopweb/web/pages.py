"""Renders the server's own HTML pages from `templates/`. Every value in them is escaped."""

from jinja2 import Environment, PackageLoader
from starlette.responses import HTMLResponse

_TEMPLATES = Environment(loader=PackageLoader("slopweb.web"), autoescape=True)


def fragment(template: str, /, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(values)


def render(status: int, template: str = "page", /, **values: object) -> HTMLResponse:
    html = fragment(template, **values)
    has_form = "<form" in html
    headers = {
        "Cache-Control": "no-store",
        # Under `no-referrer` a form names no origin, and would be refused. This sends no path.
        "Referrer-Policy": "strict-origin" if has_form else "no-referrer",
    }
    # A page that only says something can stand in for a preview, and so be framed.
    if has_form or "<script" in html:
        headers["Content-Security-Policy"] = "frame-ancestors 'none'"
    return HTMLResponse(html, status, headers)
