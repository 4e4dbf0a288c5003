"""How long work runs, reports its progress, caches its result and fails."""
