"""Other people's formats converted to ours. Nothing here does I/O: every function takes parsed JSON or bytes.

Wire protocols, which the recorder sees as HTTP traffic, are listed in `protocols`. To add one, write a module with the
two functions of `wire.WireProtocol`, list it there, and see that `provider_usage` knows its names for tokens. `sse`
splits a body into events. For cassettes, `event_writer` puts them back, and `stream_conversion` streams or unstreams a
reply.

Logs of conversations are detected from their content. A spelling of messages is listed in
`message_lists.MESSAGE_FORMATS`, and a kind of file that contains runs in `logs.LOG_FORMATS`. To add either, write a
module with `recognises` and `read`, and give it a row there. `traces` reads spans, and `logged_usage` tokens and cost.

Tool definitions come from `tool_lists` and `openapi`.

Every reader builds its messages with the functions in `messages`.
"""
