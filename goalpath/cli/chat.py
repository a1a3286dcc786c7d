from pathlib import Path
from typing import Any

import click

from goalpath.cli import options
from goalpath.cli.agents import agent_options, exit_in_any_case
from goalpath.cli.chat_screen import Screen
from goalpath.llm.client import connect
from goalpath.simulator.chat import open_chat
from goalpath.simulator.settings import AgentSettings, checked


@click.command()
@options.output_dir("Write cases/ and runs/ here.")
@agent_options
@click.option("--name", metavar="NAME", help="The case's name.  [default: the first words of the chat]")
@click.option("--model", metavar="MODEL", help="A model that writes the story.")
@options.env_file
def command(output_dir: Path, name: str | None, model: str | None, **given: Any) -> None:
    """Chat with an agent, watch its tool calls, and keep the conversation as a case.

    It is saved after each turn. Type /new to begin another, and /quit or Ctrl-D to leave. Without a terminal, each line
    of standard input is one turn.
    """
    settings = checked(AgentSettings, given)
    screen = Screen(output_dir, connect(model, api_base=settings.api_base) if model else None)
    another = True
    while another:
        with open_chat(settings, output_dir, name) as chat:
            another = screen.hold(chat)
    exit_in_any_case(2 if screen.trouble else 0)
