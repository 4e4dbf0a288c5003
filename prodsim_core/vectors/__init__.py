"""Encoded products: holding them, storing them, and finding the largest dot products."""
