"""Other people's formats turned into ours, without I/O: one module per wire protocol, log or trace format."""
