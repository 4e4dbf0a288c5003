"""One score for the same product and for the same kind of product."""
