"""Reaching a watsonx Orchestrate instance, for `evaluate`, `chat` and `record --poll`.

instance   which server is meant, and a session whose requests carry a valid token
login      exchanging an API key for a token, and where a key may be sent

What the requests and answers contain is in `formats.orchestrate_runs`. All of it follows IBM's clients, and was tried
against mock servers only.
"""

ACTIVE_ENVIRONMENT_ALIAS = "adk"
"""In place of a URL: the active environment of IBM's Agent Development Kit."""

TOKEN_VARIABLE = "GOALPATH_AGENT_TOKEN"
