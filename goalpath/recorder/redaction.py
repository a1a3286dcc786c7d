"""`--redact` for an exchange."""

from collections.abc import Iterable
from dataclasses import replace

from goalpath.formats.wire import Exchange
from goalpath.masking import redaction
from goalpath.masking.redaction import rewrite_message as rewritten  # noqa: F401  # MOVED
from goalpath.recorder.bodies import Unreadable


class Redactor:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._redactor = redaction.Redactor(patterns)

    def __call__(self, exchange: Exchange) -> Exchange:
        try:
            return replace(
                exchange,
                sent=self._redactor.redact_messages(exchange.sent),
                reply=self._redactor.redact_messages(exchange.reply),
                tools=self._redactor.redact_schema(exchange.tools),
                context=self._redactor.redact_value(exchange.context),
            )
        except redaction.PatternTimeout as error:
            raise Unreadable(str(error)) from None
