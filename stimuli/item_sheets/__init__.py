"""Reading a researcher's sheet of items, without Django or a site.

`tables` finds the rows, `mapping` says what each column is, `texts` makes a prompt of each row, and `items` groups
the rows into items. `findings` collects what the researcher is told on the way.
"""
