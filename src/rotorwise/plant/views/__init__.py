"""All that a page shows, as plain values and arrays. Nothing here knows of HTML."""
