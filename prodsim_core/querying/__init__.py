"""A query's neighbours, by one method or several."""
