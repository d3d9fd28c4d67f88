"""Reading and writing users' files: encodings, sheets and archives."""
