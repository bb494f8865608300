"""Trains and scores the published systems."""
