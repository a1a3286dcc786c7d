"""`results.json`: the summary first, then one run to a line."""

import json
from typing import TextIO

from pydantic_core import PydanticSerializationError

from goalpath.evaluator.batch import Scored
from goalpath.report.spool import Spool
from goalpath.schemas.verdict import Results


class ResultsJson:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool

    def add(self, scored: Scored) -> None:
        try:
            text = scored.verdict.model_dump_json()
        except PydanticSerializationError:
            # Half an emoji, as a live agent may send, is refused by pydantic. The spool replaces it.
            text = json.dumps(scored.verdict.model_dump(), ensure_ascii=False, default=str)
        self._spool.write(f"{',' if self._spool.size else ''}\n    {text}")

    def write(self, stream: TextIO, results: Results) -> None:
        head = json.dumps(results.model_dump(exclude={"runs"}), indent=2, ensure_ascii=False)
        stream.write(head.removesuffix("\n}") + ',\n  "runs": [')
        self._spool.copy_to(stream)
        stream.write("\n  ]\n}\n")
