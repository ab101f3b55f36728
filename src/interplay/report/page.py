"""Fill a template, and hand the page on as text, a file or a notebook cell."""

import os
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..execution.atomic import write_text
from .wording import FILTERS

# A frame keeps the page's styles and script apart from the notebook's.
_FRAME = Markup(
    '<iframe srcdoc="{}" sandbox="allow-scripts" title="interplay report" '
    'style="width: 100%; height: 46rem; border: 0; resize: vertical"></iframe>'
)


@dataclass(frozen=True, repr=False)
class Report:
    """One HTML page that needs no network and no other file."""

    html: str

    def save(self, path: str | os.PathLike[str]) -> None:
        write_text(self.html, path)

    def _repr_html_(self) -> str:
        return str(_FRAME.format(self.html))

    def __repr__(self) -> str:
        return f"<Report, {len(self.html.encode()) / 1000:,.0f} kB of HTML>"


def _tidy(value: Any) -> Any:
    """Coordinates need no more than two decimals. Numbers that a reader sees pass a filter, and are text by now."""
    return round(value, 2) if isinstance(value, float) else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_tidy,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS)
    environment.globals["version"] = version("interplay")
    return environment


def render(template: str, **content: Any) -> Report:
    html = _environment().get_template(template).render(content)
    return Report(html.encode(errors="replace").decode())  # A file's name may hold a lone surrogate.
