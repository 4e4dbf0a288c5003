"""Hybrid, adapted to what a team's labels call similar."""
