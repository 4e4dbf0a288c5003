"""The three decisions, and the probabilities that part them."""

SAME, REVIEW, DIFFERENT = "same", "review", "different"
SAME_FROM, REVIEW_FROM = 0.8, 0.1
