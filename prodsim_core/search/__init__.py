"""A query's neighbours, a shopper's results, and every product's list."""
