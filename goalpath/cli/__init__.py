"""The `goalpath` command. Each sub-command is the `command` of the module of its name."""

import io
import sys
from importlib import import_module
from typing import Any

import click

# The summaries are here so that `--help` imports none of the commands.
COMMANDS = {
    "demo": "Record a chat and score two runs, with no key and no network.",
    "record": "Turn live chats into cases, through a local proxy.",
    "chat": "Talk to an agent, and keep the conversation as a case.",
    "import": "Turn logged runs into cases.",
    "generate": "Make verified cases from user stories and tools.",
    "check": "Report every fault of a dataset.",
    "coverage": "Show the tools, choices, failures and real traffic that no case covers.",
    "score": "Judge runs against their cases.",
    "scan": "Find faults in runs that have no case, and suggest rules.",
    "evaluate": "Play cases against a live agent, and judge the runs.",
    "accept": "Widen a case, so that it passes a run that is correct.",
    "rename": "Rename a tool or an argument throughout a dataset.",
    "grade": "Grade a table of outputs against a reference.",
    "audit": "Challenge ground truth, rule on the challenges, and keep every version.",
    "review": "Browse and edit cases, and rule on runs and challenges, in a local web app.",
    "show": "Print a case's goal graph, or one run against it.",
    "compare": "Tell what changed between two scorings, and whether it is more than noise.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"goalpath.cli.{cmd_name.replace('import', 'import_runs')}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        from goalpath.llm.meter import meter_process
        from goalpath.llm.model import ModelError
        from goalpath.report.console import err, warn
        from goalpath.schemas.errors import InputError

        if isinstance(sys.stdout, io.TextIOWrapper):
            # A pipe on Windows takes a legacy code page, which lacks most characters.
            sys.stdout.reconfigure(errors="backslashreplace")
        with meter_process() as meter:
            try:
                return super().invoke(ctx)
            except (InputError, ModelError) as error:
                warn(str(error))
                sys.exit(2)
            except KeyboardInterrupt:
                warn("Interrupted.")
                sys.exit(130)
            finally:
                if meter.usage.requests or meter.usage.cached_replies:
                    err.print(f"Models: {meter.usage.describe()}.")


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="goalpath")
def main() -> None:
    """Record, generate, score and audit ground truth for tool-using agents.

    Exit status: 0 all is well, 1 a run failed or a fault was found, 2 something could not be read, run or judged.
    """
