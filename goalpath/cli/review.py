"""`goalpath review`."""

import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from goalpath.api.reviewing import serve_review
from goalpath.cli import options
from goalpath.cli.audit import probes_option, sample_option
from goalpath.report.console import say


@click.command()
@click.argument("cases", type=options.PATH)
@click.option("--runs", type=options.PATH, metavar="RUNS", help="Runs to go through, and to try each change on.")
@options.tools
@click.option("--by", metavar="NAME", help="Your name, for the history. The default is your login.")
@probes_option
@sample_option
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="The default is any free port.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(cases: Path, no_browser: bool, **given: Any) -> None:
    """Open a local web app for browsing and editing CASES, and for ruling on failed runs and on challenges.

    CASES is a folder of cases, one case, or an audited table. Every change is a version, and can be undone.
    """
    with serve_review(cases, **given) as address, suppress(KeyboardInterrupt):
        say(f"Reviewing {cases} at {address}  Press Ctrl-C to stop.")
        if not no_browser:
            webbrowser.open(address)
        while not threading.Event().wait(1):  # Windows cannot interrupt a wait without an end.
            pass
