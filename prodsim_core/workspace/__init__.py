"""The folder on disk, the builds that fill it, and the one API over both."""
