"""The kinds of agent that `--agent` can name, one module each. `interface` defines them and `registry` lists them."""
