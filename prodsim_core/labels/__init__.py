"""Labelling tasks, the answers to them, and how well people agree."""
