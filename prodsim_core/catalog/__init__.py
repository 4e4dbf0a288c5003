"""A user's file -> the clean product table."""
