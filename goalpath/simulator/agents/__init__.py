"""The kinds of agent that `--agent` can name. Each module's libraries are imported only when its kind is met."""
