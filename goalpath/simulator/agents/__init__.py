"""The kinds of agent that `--agent` can name. `interface` defines them and `registry` lists them.

The adapters of the OpenAI Agents SDK and Pydantic AI run each tool through `framework_turn`. A call that waits for a
person is put to the user by `approvals`, and LangGraph's other pauses by `graph_interrupts`.
"""
