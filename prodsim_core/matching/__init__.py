"""Are these two listings the same product? Match, duplicates and pair scoring all ask here."""
