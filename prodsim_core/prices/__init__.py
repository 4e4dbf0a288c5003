"""Price estimates, their ranges and comparables; matching a list of products against the catalog."""
