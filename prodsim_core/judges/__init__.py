"""A language model as a labeler: what it is asked, and how far its answers can be trusted."""
