"""The sizes and colours of one product: found, stored and updated."""
