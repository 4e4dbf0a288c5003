"""Which of a file's columns holds the title, the price and so on."""
