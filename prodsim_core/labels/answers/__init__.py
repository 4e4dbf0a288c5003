"""What people and models have answered, and how far they agree."""
