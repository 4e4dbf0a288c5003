"""The Tour and Vote pages."""
