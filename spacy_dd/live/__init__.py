"""Resolving a conversation turn by turn, as it happens."""
