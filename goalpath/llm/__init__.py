"""Language models and embedders. No other package imports litellm or fastembed.

The rest of goalpath depends on the `Model` protocol only, which `client` implements for every model that litellm can
reach, and which users may implement themselves.
"""
