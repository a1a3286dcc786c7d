"""What the pages for runs and for tables share: one HTML file that needs no network, made from `assets`."""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

import jinja2

from goalpath.report.console import format_percent, pluralize, printable


def render_page(
    template: str,
    *,
    scripts: Sequence[str],
    styles: Sequence[str],
    data: Mapping[str, Iterable[str]],
    own_assets: Traversable | None = None,
    **values: Any,
) -> Iterator[str]:
    """The page in pieces. Each entry of `data` is the pieces of a JSON text, which the scripts get from `readData`.

    A page with `own_assets` is served by an app, and may call back to it.
    """
    read = partial(_read_assets, [*filter(None, [own_assets]), files(__package__) / "assets"])
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(read),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": format_percent, "pluralize": pluralize, "printable": printable}
    environment.filters["number"] = "{:,}".format
    script, style = read(*scripts), read(*styles)
    policy = f"default-src 'none'; img-src data:; script-src {_csp_hash(script)}; style-src {_csp_hash(style)}"
    policy += "; connect-src 'self'" if own_assets else ""
    return environment.get_template(template).generate(script=script, style=style, policy=policy, data=data, **values)


def _read_assets(folders: Sequence[Traversable], *names: str) -> str:
    found = (next(folder / name for folder in folders if (folder / name).is_file()) for name in names)
    return "\n".join(file.read_text(encoding="utf-8") for file in found)


def _csp_hash(source: str) -> str:
    """What lets this inline script or style, and no other, run under the page's Content Security Policy."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def to_json(value: Any) -> str:
    """JSON that can neither end the script element around it nor open a comment there."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=vars).replace("<", "\\u003c")
