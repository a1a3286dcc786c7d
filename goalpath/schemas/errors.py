"""Errors that a user can fix. The command line prints them without a traceback and exits with status 2."""

from collections.abc import Iterable

from pydantic import ValidationError
from rapidfuzz import fuzz, process


class InputError(Exception):
    """Something the user gave cannot be used. The message names the file, the place in it and the remedy."""


class CannotJudge(Exception):
    """Gives the verdict `error`, with this message as its reason."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to `name`, with a leading space; empty if none is near."""
    nearest = process.extractOne(name, list(known), scorer=fuzz.WRatio, processor=str.casefold, score_cutoff=60)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def describe_faults(error: ValidationError) -> list[str]:
    """One line per fault that pydantic found, each starting with its place, such as `goal_details[2].name`."""
    faults = []
    for fault in error.errors(include_url=False):
        # Pydantic puts the branch of a union into the place. Branches are tagged `<name>` so that they can be left out.
        steps = [f"[{s}]" if isinstance(s, int) else f".{s}" for s in fault["loc"] if not str(s).startswith("<")]
        place = "".join(steps).lstrip(".")
        match fault["type"]:
            case "missing":
                faults.append(f"{place} is missing. Add it.")
            case "extra_forbidden":
                faults.append(f"{place} is not a known key. Correct or remove it.")
            case _:
                what = fault["msg"].removeprefix("Value error, ").rstrip(".")
                lines = [line if line.endswith((".", "?")) else f"{line}." for line in what.split("\n")]
                faults += [f"{place}: {line}" if place else line for line in lines]
    return faults
