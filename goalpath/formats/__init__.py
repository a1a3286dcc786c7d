"""Other people's formats converted to ours. Nothing here does I/O: every function takes parsed JSON or bytes.

Wire protocols, which the recorder sees as HTTP traffic, are `openai_chat`, `openai_responses`, `anthropic`, `gemini`
and `orchestrate_runs`. To add one, write a module with the two functions of `wire.WireProtocol` and list it in
`protocols`.

Logs of conversations are detected from their content. A spelling of messages is listed in
`message_lists.MESSAGE_FORMATS`, and a kind of file that contains runs in `logs.LOG_FORMATS`. To add either, write a
module with `recognises` and `read`, and give it a row there. `traces` reads spans.

Tool definitions come from `tool_lists` and `openapi`.

Every reader builds its messages with the functions in `messages`.
"""
