"""Answers for the whole catalog: duplicates, wrong categories, odd prices, and where methods disagree."""
