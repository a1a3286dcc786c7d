"""Language models and embedders. No other package imports litellm or fastembed.

The rest of goalpath depends on the `Model` protocol only, which users may implement themselves. `client` implements it
for every model that litellm can reach, and hides how providers differ: `endpoint` sends requests and adapts them to
what the server takes, `provider_errors` reads its errors, `tool_schemas` makes tools acceptable to it, and `reasoning`
keeps what it needs sent back.

`prompts` builds questions and reads the replies, which `cache` keeps. `meter` counts what they
cost, and `list_prices` prices an agent's runs. `embeddings` has the embedders.
"""
