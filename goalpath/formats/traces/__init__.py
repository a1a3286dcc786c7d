"""OpenTelemetry traces as runs. The modules, in the order in which they work:

- `spans` takes spans out of each exporter's envelope, and `langfuse` and `langsmith` make them from those exports.
- `mlflow` undoes what MLflow's spans do differently.
- `tree` classifies each span as a model, a tool or an agent, and finds the agent that it works for.
- `attributes` reads messages and tool calls under each convention's attribute names.
- `payloads` finds the messages in a request, a response or a state that a span kept whole.
- `duplicates` merges the spans that two instrumentations wrote for one event.
- `delegation` finds the sub-agents that no span declares.
- `model_calls` finds what each call of a model added to the conversation.
- `tool_calls` joins the calls that a model requested to the spans that ran them, and `edits` sees where those differ.
- `usage` counts the tokens and time of each request to a model.
- `conversations` groups traces into runs, and is the entry point.
"""
