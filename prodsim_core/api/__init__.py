"""The HTTP service: lists, typed queries and matching, read-only."""
