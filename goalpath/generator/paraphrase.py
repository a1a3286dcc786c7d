"""A request that is not in the tools' words.

Held to a list, a weak model takes the nearest tool for anything. Free to make up a name, it mostly does so when no tool
fits. So it is asked to name a function, or the field that would answer, and code takes only names that exist.
"""

from dataclasses import dataclass

from goalpath.generator.chains import Search
from goalpath.generator.coverage import Reading, reading_of
from goalpath.generator.effects import effect_of, is_reading
from goalpath.generator.qualms import is_safe
from goalpath.generator.questions import Questions
from goalpath.generator.senses import is_supported
from goalpath.generator.slots import slots_of
from goalpath.generator.supplies import gist_of
from goalpath.generator.topics import on_topic
from goalpath.generator.vocabulary import ASKING, among, content_words, is_action, name_words
from goalpath.schemas.tool import Tool


@dataclass
class Paraphrase:
    search: Search
    questions: Questions
    tools: list[Tool]
    """Those that the model is shown."""
    context: str
    """The story without its other requests."""

    def readings(self) -> list[Reading]:
        """The readings that the model's names lead to, and that code has no qualm about."""
        request = self.search.request
        if request.only_asks:
            return self._answering()
        tool = self._tool_named(self.tools)
        if tool and effect_of(tool) != "read":
            return self._readings(tool)
        verb = request.verb or ""
        is_a_read = tool or ASKING.intersection(self._name_among(self.tools)[:1])
        if is_a_read and not is_action(verb) and (readings := self._answering()):
            return readings
        if not tool or not verb or is_reading(verb):
            return []
        # It has named the first step.
        tool = self._tool_named([tool for tool in self.tools if effect_of(tool) != "read"])
        return self._readings(tool) if tool else []

    @property
    def named_write(self) -> str | None:
        tool = self._tool_named(self.tools)
        return tool.name if tool and effect_of(tool) != "read" else None

    def _name_among(self, tools: list[Tool]) -> list[str]:
        return name_words(self.questions.function_for(self.context, tools)) if tools else []

    def _tool_named(self, tools: list[Tool]) -> Tool | None:
        name = self._name_among(tools)
        exact = [tool for tool in tools if name_words(tool.name) == name]
        found = exact or [tool for tool in tools if _is_another_name(name, tool)]
        return found[0] if len(found) == 1 else None

    def _answering(self) -> list[Reading]:
        request = self.search.request
        readings = [reading for tool in self.tools if effect_of(tool) == "read" for reading in self._readings(tool)]
        if not readings:
            return []
        topic = name_words(self.questions.topic_of(request.text))
        return [found for reading in readings if (found := on_topic(reading, topic, request))]

    def _readings(self, tool: Tool) -> list[Reading]:
        search, request = self.search, self.search.request
        chains = (chain for chain in search.chains(tool) if is_supported(chain, request, any_number=True))
        readings = (reading_of(chain, request, search.facts).narrowed_by(search.facts) for chain in chains)
        return [reading for reading in readings if reading and is_safe(reading, search)]


def _is_another_name(name: list[str], tool: Tool) -> bool:
    """As `withdraw_leave` is for `cancel_time_off`."""
    own = name_words(tool.name)
    known = [*own, *gist_of(tool), *(word for slot in slots_of(tool) for word in slot.words)]
    verbs = [*own[:1], *content_words(tool.description)[:1], *(str(v) for slot in slots_of(tool) for v in slot.listed)]
    return len(name) > 1 and among(name[0], verbs) and all(among(word, known) for word in name[1:])
