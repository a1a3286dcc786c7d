"""OpenTelemetry traces as runs. The modules, in the order in which they work:

- `spans` takes spans out of each exporter's envelope.
- `tree` classifies each span as a model, a tool or an agent, and finds the agent that it works for.
- `attributes` reads messages and tool calls under each convention's attribute names.
- `model_calls` finds what each call of a model added to the conversation.
- `tool_calls` joins the calls that a model requested to the spans that ran them, so that each counts once.
- `conversations` groups traces into runs, and is the entry point.
"""
