"""A cell's text -> its value: a number, a price, a category."""
