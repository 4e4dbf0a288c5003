"""Ways of comparing products: one contract, one table from name to method."""
