"""Registries for what a config does not name itself.

Architectures, candidate generators, feature sets, corpus readers, callbacks and scorers are in
spaCy's own registries. Other packages add to those below through the entry point groups
`spacy_dd_formats`, `spacy_dd_transcripts` and `spacy_dd_languages`.
"""

import catalogue

formats = catalogue.create("spacy_dd", "formats", entry_points=True)
transcripts = catalogue.create("spacy_dd", "transcripts", entry_points=True)
languages = catalogue.create("spacy_dd", "languages", entry_points=True)
