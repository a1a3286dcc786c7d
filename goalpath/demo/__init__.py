"""The demo: a small HR example, recorded through the real proxy and scored. A stand-in takes the model's place."""
