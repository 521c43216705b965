"""Templates. Every value is escaped, except in Markdown templates, which use the `markdown` filter."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from hftools.reporting.tables import figure_columns, fits_phone


def markdown_text(text: object) -> str:
    """Text that stays text, on one line, in Markdown."""
    return re.sub(r"([\\`*\[\]<>|#]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(str(text).split()))


_TEMPLATES = Environment(
    loader=PackageLoader("hftools.reporting", "."),
    autoescape=select_autoescape(disabled_extensions=["md.jinja"], default=True),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {"markdown": markdown_text, "figure_columns": figure_columns, "fits_phone": fits_phone}


def render(template: str, /, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(**values)
