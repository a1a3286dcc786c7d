"""The demo: a small HR example, recorded through the real proxy and scored. A mock server plays the model."""
