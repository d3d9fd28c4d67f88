"""What participants read: a folder of default texts for each language, and the code that fills them in."""
