"""The `prodsim` command. Each module holds one `command`, and imports what is slow only inside it."""
