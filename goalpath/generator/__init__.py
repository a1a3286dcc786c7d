"""Stories to verified cases.

A story becomes a `Plan`: calls that were really made, and an answer. There are two ways to one, and `trial` tells which
suits the model:

- `guided`: code leads. `requests` and `facts` take the story apart, `chains` works back from a tool to those that
  supply its arguments, and `coverage` keeps a chain only if it accounts for every word of the request. The model
  answers small questions, and can veto a plan but not invent one.
- `free`: the model leads, calling tools as an agent would. `grounding` sends an invented value back before it is used.

From there on there is one way. `openings` gives the user's turns of each variant, `cases` has the run distilled, and
`mutants` shows that the case fails wrong runs. `job` does this for each story and saves what holds.
"""
