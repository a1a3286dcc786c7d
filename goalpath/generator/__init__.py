"""Stories to verified cases.

A story becomes a `Plan`: calls that were really made, and an answer. In `planner` the model calls the tools as an agent
would, and `grounding` sends an invented value back before it is used. `openings` gives the user's turns of each
variant, `cases` distills the run, and `mutants` shows that the case fails wrong runs.
`job` does this for each story.
"""
