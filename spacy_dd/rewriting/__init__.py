"""Text for search and summaries: references spelled out, and passages to index."""
