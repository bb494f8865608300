"""The spaCy components: Doc in, Doc out."""
