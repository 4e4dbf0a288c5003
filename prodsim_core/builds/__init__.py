"""A build: one catalog with its trained methods and vectors, in a folder that never changes."""
