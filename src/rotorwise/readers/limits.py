"""The most that is read. Each is well above what a vibration file holds, and bounds what a false header costs."""

MAX_CHANNELS = 1024
"""Channels or columns in one file; also libsndfile's limit."""
USUAL_CHANNELS = 64
"""With more, and no time axis, a table may well be a stack of examples."""
MAX_VALUES = 2**28
"""Channels × samples held at once: 2 GB in double precision."""
MAX_WHOLE_FILE = 2**31
"""Bytes of a file whose format cannot be read in blocks."""
MAX_NESTING = 16
"""Structs, cells and groups inside one another."""
MAX_VARIABLES = 100_000
"""Variables, fields, cells and matrix rows in one file."""
MAX_DESCRIPTION = 2**20
"""Bytes of a machine.toml."""
MAX_SPANS = 1_000_000
"""Spans cut from one recording."""
SPAN_VALUES = 2**22
"""Channels × samples in one span of a long recording, which keeps a verdict within a few hundred MB."""
