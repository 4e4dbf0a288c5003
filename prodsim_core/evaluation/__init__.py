"""Which method is right most often, and how sure that is."""
