"""Catalogs to try prodsim on: a generated marketplace, and Best Buy's open data."""
