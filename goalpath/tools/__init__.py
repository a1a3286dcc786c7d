"""Tool definitions from wherever users keep them, and running those tools.

`sources` tells what a `--tools` value names and gives a `Runner` for it: a worker process for Python code, an HTTP
client for OpenAPI, an MCP client, or nothing to run for a bare list of definitions. `toolbox` puts the rule about
writes in front of a runner. `validation` checks arguments against a tool's schema.
"""
