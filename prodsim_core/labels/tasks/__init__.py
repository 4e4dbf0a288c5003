"""Making tasks, and handing them to labelers."""
