"""Neighbours: filters, indexes that retrieve candidates, and the ranking of those candidates."""
