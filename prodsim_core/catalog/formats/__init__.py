"""One module per file format, each giving a `Table` of text cells."""
