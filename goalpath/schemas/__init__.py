"""The data that all other parts exchange, as frozen pydantic models. Reading and writing them is the job of `files`.

A `case` has `goal`s, which form a `graph` and may have `matcher`s. A `run` is scored against a case, with the help of
`tool` definitions, and gets a `verdict`. Two scorings give a `comparison`. A dataset may have `rules`.
`usage` counts tokens and cost.

Stored keys never change, and a new key needs a default, so that files from earlier releases still load.
"""
