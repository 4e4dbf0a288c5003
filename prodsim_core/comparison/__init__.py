"""The one comparison of two listings, which the ranking, Match, Duplicates and prices share."""
