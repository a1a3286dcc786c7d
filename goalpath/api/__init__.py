"""The public functions. The commands are thin layers over them."""
