"""Products' pictures: getting them, keeping thumbnails, and comparing them."""
