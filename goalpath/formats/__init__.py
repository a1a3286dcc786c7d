"""Other people's formats converted to ours. Nothing here does I/O: every function takes parsed JSON or bytes.

Wire protocols, which the recorder sees as HTTP traffic, are `openai_chat`, `openai_responses`, `anthropic`, `gemini`
and `orchestrate_runs`. To add one, write a module with the two functions of `wire.WireProtocol` and list it in
`protocols`.

Logs of conversations are detected in `logs`, which calls a `from_...` function for each format. To add one, write such
a function, and detect its format there. `traces` reads OpenTelemetry spans.

Tool definitions come from `tool_lists` and `openapi`.

Every reader builds its messages with the functions in `messages`.
"""
