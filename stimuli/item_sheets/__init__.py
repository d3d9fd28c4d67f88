"""Reading a researcher's sheet of items, without Django or a site.

`tables` finds the rows, a `Mapping` says what each column is, and `proposal` completes it. `texts` makes a prompt of
each row, and `items` groups the rows into items. `findings` collects what the researcher is told.
"""
