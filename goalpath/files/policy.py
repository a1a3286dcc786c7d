"""An agent's instructions."""

from pathlib import Path

from goalpath.files.disk import StrPath, read_text
from goalpath.schemas.errors import InputError
from goalpath.text.json_text import parse_json


def read_policy(path: StrPath) -> str:
    """The text of a file. Of an Orchestrate agent in YAML or JSON, its `instructions` and `guidelines`."""
    text, suffix = read_text(Path(path)), Path(path).suffix.lower()
    if suffix in (".yaml", ".yml", ".json"):
        from goalpath.formats.yaml_text import parse_yaml

        text = _describe_agent((parse_json if suffix == ".json" else parse_yaml)(text, str(path)))
    if not text.strip():
        raise InputError(f"{path}: contains no instructions. Give them as text, or under an agent's `instructions`.")
    return "\n".join(text.splitlines()).strip()


def _describe_agent(agent: object) -> str:
    if not isinstance(agent, dict):
        return ""
    lines = [str(agent.get("instructions") or "").strip()]
    guidelines = agent.get("guidelines")
    for rule in guidelines if isinstance(guidelines, list) else ():
        fields = rule if isinstance(rule, dict) else {"action": rule}
        lines.append(
            "- " + "; ".join(f"{key}: {fields[key]}" for key in ("condition", "action", "tool") if fields.get(key))
        )
    return "\n".join(lines)
