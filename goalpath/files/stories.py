"""A table of user stories."""

from pathlib import Path
from typing import NamedTuple

from goalpath.files.disk import StrPath
from goalpath.files.tables import read_table
from goalpath.schemas.errors import InputError

MAX_STORY_CHARACTERS = 10_000


class Story(NamedTuple):
    row: int
    text: str
    agent: str | None
    tags: tuple[str, ...]


def read_stories(path: StrPath) -> list[Story]:
    """The rows under `story`, with `agent` and `tags` if they are there. Any other cell is a tag `column:cell`."""
    table = read_table(path, wanted=("story", "agent"))
    story, agent, tags = table.column("story"), table.find("agent"), table.find("tags")
    stories = []
    for number, cells in table.rows:
        text = cells[story]
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"{path}: row {number} has no text under {story!r}. Write the story or remove the row.")
        if len(text) > MAX_STORY_CHARACTERS:
            raise InputError(
                f"{path}: the story in row {number} has over {MAX_STORY_CHARACTERS:,} characters. Shorten it."
            )
        labels = [
            label if column == tags else f"{column}:{label}"
            for column, cell in cells.items()
            if column not in (story, agent)
            for label in _split_tags(cell, is_list=column == tags)
        ]
        named = str(cells[agent]).strip() if agent else ""
        plain = text.strip().replace("\r\n", "\n").replace("\N{NO-BREAK SPACE}", " ")
        stories.append(Story(number, plain, named or None, tuple(labels)))
    if not stories:
        raise InputError(f"{Path(path)}: contains no stories. Write one in each row below the header.")
    return stories


def _split_tags(cell: object, *, is_list: bool) -> list[str]:
    parts = cell if isinstance(cell, list) else str(cell).split(",") if is_list else [cell]
    return [label for part in parts if (label := str(part).strip())]
