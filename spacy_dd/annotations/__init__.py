"""Annotation types, and how they are kept on a Doc."""
