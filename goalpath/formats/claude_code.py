"""Claude Code sessions: the files under `~/.claude/projects`, and the output of `--output-format stream-json`."""

import re
from typing import Any

from goalpath.formats.logged_usage import sum_responses
from goalpath.formats.message_lists import MESSAGE_KEYS, convert_messages
from goalpath.formats.messages import UNNAMED_AGENT, convert_each, extract_text
from goalpath.schemas.run import Message

Entry = dict[str, Any]

_ENTRY_KEYS = ("parentUuid", "sessionId", "session_id", "summary", "snapshot")
_NOT_TYPED_BY_THE_USER = re.compile(
    r"<(system-reminder|ide_\w+|local-command-\w+|bash-\w+|task-notification|[\w-]+-hook)>.*?(</\1>|\Z)"
    r"|\[Request interrupted by user[^]]*]",
    re.DOTALL,
)
_COMMAND = re.compile(r"<command-(?:name|args)>(.*?)</command-", re.DOTALL)


def recognises(value: Any) -> bool:
    """An entry of a session, or a list that starts with one."""
    first = value[0] if isinstance(value, list) and value else value
    is_entry = isinstance(first, dict) and isinstance(first.get("type"), str) and first.keys().isdisjoint(MESSAGE_KEYS)
    return is_entry and any(key in first for key in _ENTRY_KEYS)


def read(value: Any) -> list[dict[str, Any]]:
    """One run. Entries that are no part of the conversation, such as summaries and copies of requests, are left out."""
    entries = [entry for entry in _drop_rewound(value if isinstance(value, list) else [value]) if _is_spoken(entry)]
    if not entries:
        raise ValueError("is a Claude Code session without messages. Remove it")
    # A sub-agent's own file has nothing but its sidechain.
    has_lead = not all(map(_get_sub_agent, entries))
    messages = convert_each(
        _join_blocks(entries), lambda entry: _convert_entry(entry, has_lead), "messages", "a Claude Code message"
    )
    last = entries[-1]
    error = extract_text(last["message"]["content"]) if last.get("isApiErrorMessage") else None
    # Each block of a response repeats its usage, and the last has the final count.
    responses = {entry["message"].get("id") or place: entry["message"] for place, entry in enumerate(entries)}
    run = {"started_at": entries[0].get("timestamp"), "error": error, "usage": sum_responses(responses.values())}
    return [run | {"messages": _spell_commands(messages)}]


def _is_spoken(entry: Entry) -> bool:
    return entry.get("type") in ("user", "assistant") and not (entry.get("isMeta") or entry.get("isCompactSummary"))


def _get_sub_agent(entry: Entry) -> str | None:
    if entry.get("isSidechain") or entry.get("parent_tool_use_id"):
        return str(entry.get("agentId") or entry.get("parent_tool_use_id") or UNNAMED_AGENT)
    return None


def _drop_rewound(entries: list[Entry]) -> list[Entry]:
    """Each entry once. A prompt with the same parent as a later one was replaced, and is dropped with its branch."""
    entries = list({entry.get("uuid") or place: entry for place, entry in enumerate(entries)}.values())
    prompts = [entry for entry in entries if entry.get("parentUuid") and _is_prompt(entry)]
    latest = {entry["parentUuid"]: entry for entry in prompts}
    rewound = {entry["uuid"] for entry in prompts if latest[entry["parentUuid"]] is not entry}
    for entry in entries:
        if entry.get("parentUuid") in rewound:
            rewound.add(entry["uuid"])
    return [entry for entry in entries if entry.get("uuid") not in rewound]


def _is_prompt(entry: Entry) -> bool:
    if entry.get("type") != "user" or not _is_spoken(entry) or _get_sub_agent(entry):
        return False
    texts = (block.get("text", "") for block in _get_blocks(entry))
    return any(_NOT_TYPED_BY_THE_USER.sub("", text).strip() for text in texts)


def _get_blocks(entry: Entry) -> list[dict[str, Any]]:
    content = entry["message"]["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _join_blocks(entries: list[Entry]) -> list[Entry]:
    """Each block of a response is an entry of its own, and results may come between them."""
    joined: dict[Any, Entry] = {}
    for place, entry in enumerate(entries):
        blocks = joined.setdefault(entry["message"].get("id") or place, entry | {"blocks": []})["blocks"]
        blocks += [block for block in _get_blocks(entry) if block not in blocks]
    return list(joined.values())


def _convert_entry(entry: Entry, has_lead: bool) -> list[Message]:
    if entry.get("isApiErrorMessage") or entry["message"].get("model") == "<synthetic>":
        return []
    messages = convert_messages([{"role": entry["type"], "content": entry["blocks"]}])
    for message in messages:
        if message["role"] == "user":
            message["content"] = _NOT_TYPED_BY_THE_USER.sub("", message["content"] or "").strip()
        if has_lead and (agent := _get_sub_agent(entry)):
            message["agent"] = agent
            if message["role"] != "tool":
                message["internal"] = True
    return [
        message for message in messages if message["content"] or message["role"] == "tool" or "tool_calls" in message
    ]


def _spell_commands(messages: list[Message]) -> list[Message]:
    """A slash command as the user typed it. One that the model did not answer, such as `/model`, is left out."""
    kept = []
    for message, following in zip(messages, [*messages[1:], None], strict=False):
        if message["role"] == "user" and (text := message["content"] or "").startswith("<command-"):
            if not following or following["role"] != "assistant":
                continue
            message["content"] = " ".join(_COMMAND.findall(text)).strip()
        kept.append(message)
    return kept
