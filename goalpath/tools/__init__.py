"""Tools: their definitions, running them, their effects, and telling whether a call failed.

`sources` reads a `--tools` value and opens a `Runner` for it: a worker process for Python code, an HTTP client for
OpenAPI, an MCP client, or nothing to run for a list of definitions. To add a kind of source, implement `Runner` and
recognise it in `sources`. `toolbox` wraps a runner so that no write reaches a server unless it is allowed.
`credentials` reads what HTTP servers are sent, and keeps it out of their results.

`effects` says whether a tool writes, `failures` whether a call failed, `argument_kinds` what an argument is for, and
`validation` whether it fits the schema.
"""
