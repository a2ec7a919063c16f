"""Autoencoders of changing graphs."""
