"""Explore product similarity in an e-commerce catalog. Start from `Workspace`."""
