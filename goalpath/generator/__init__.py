"""Stories to verified cases. The model does the language, and code runs the tools and verifies.

`scenarios` has the model write the user's brief. In `play`, a simulated user talks to the model as the agent, whose
calls go through `tool_environment`. `critic` has the model read the result. `cases` distills it, and `distill.mutants`
shows that the case fails wrong runs. Start at `variants`, which does all this for one story. `job` does it for many,
within a `budget`. `story_context` has what every step needs to know about the story.

Nothing here reads the words of a story. A prompt starts with what all stories share, so that providers can cache it.
"""
