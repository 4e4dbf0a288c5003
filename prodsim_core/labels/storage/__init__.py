"""The label store's database."""
