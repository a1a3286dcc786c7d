"""Other people's formats converted to ours. Nothing here does I/O: every function takes parsed JSON or bytes.

Wire protocols, which the recorder sees as HTTP traffic, are listed in `protocols`. `sse` splits a body into events,
and `provider_usage` reads its token counts. For cassettes, `event_writer` puts events back together, and
`stream_conversion` streams or unstreams a reply.

Logs of conversations are detected from their content. A spelling of messages is listed in
`message_lists.MESSAGE_FORMATS`, and a kind of file that contains runs in `logs.LOG_FORMATS`. Each row names a
function that recognises the format and one that reads it. `traces` reads spans, and `logged_usage` tokens and cost.

Tool definitions come from `tool_lists` and `openapi`.

Every reader builds its messages with the functions in `messages`.
"""
