"""Finding a corpus's texts in its files, and storing them."""
