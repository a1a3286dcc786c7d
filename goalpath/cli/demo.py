from itertools import count
from pathlib import Path

import click

from goalpath.cli import options
from goalpath.demo.tour import run_demo
from goalpath.schemas.errors import InputError


@click.command()
@options.output_dir("An empty or new folder. Default: goalpath-demo, with a number if that is taken.", required=False)
def command(output_dir: Path | None) -> None:
    """Record a chat through the proxy, print its goal graph, and score a right and a wrong run.

    The agent is scripted, so no model, key or network is needed.
    """
    names = (Path("goalpath-demo" if number == 1 else f"goalpath-demo-{number}") for number in count(1))
    folder = output_dir or next(name for name in names if not name.exists())
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder}: is not empty. Choose a new folder.")
    run_demo(folder)
