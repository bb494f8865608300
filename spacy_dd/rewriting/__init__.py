"""Text for search and summaries: references spelled out, and passages to index."""

KINDS = ("pronoun", "speaker", "deixis", "bridging")
THRESHOLD = 0.5
