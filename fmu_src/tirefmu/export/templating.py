"""The templates of this package, with escaping for the languages that they write."""

import jinja2


def _c_string(text: str) -> str:
    plain = set(range(32, 127)) - set(b'"\\?')
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in text.encode()) + '"'


templates = jinja2.Environment(
    loader=jinja2.PackageLoader("tirefmu.export"),
    autoescape=jinja2.select_autoescape(["html.jinja", "ssd.jinja"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
templates.filters["c_string"] = _c_string
