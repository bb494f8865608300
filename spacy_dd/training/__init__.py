"""Corpus readers, caches and bookkeeping for `spacy train` and `spacy evaluate`."""
