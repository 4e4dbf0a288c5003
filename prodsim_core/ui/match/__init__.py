"""The Match page."""
