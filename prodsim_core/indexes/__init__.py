"""Retrieving a query's candidates by vectors or by words, within a filter."""
