"""The metrics of the Universal Anaphora scorer, and confidence in them."""
