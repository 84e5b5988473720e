"""Labels as people type them: `Healthy ` and `healthy` are one label."""

import unicodedata


def clean_label(text: str) -> str:
    """The label to show: one space between words, none around them, and no invisible characters."""
    visible = "".join(c for c in text if c.isspace() or unicodedata.category(c) not in ("Cc", "Cf"))
    return " ".join(unicodedata.normalize("NFC", visible).split())


def label_key(text: str) -> str:
    """What two spellings of one label have in common."""
    return unicodedata.normalize("NFKC", clean_label(text)).casefold()
