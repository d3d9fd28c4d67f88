"""The processes that score runs, on the site's machine or on GPU hosts."""
