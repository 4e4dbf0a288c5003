"""Labels as files: export and import."""
