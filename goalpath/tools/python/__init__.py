"""Python functions as tools.

`process` starts `worker`, which imports the user's files with `importer`, finds the tools in them with `discovery`, and
describes and calls plain functions with `signatures`.
"""
