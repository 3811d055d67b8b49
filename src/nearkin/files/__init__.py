"""Read and write tables.

Reading has two steps. `sources` picks the reader of a file's format, which gives `Cells`: the table as it
was written. `table_types` then turns text into values with the parser in `tables.text`. A file that can be
read in two ways is refused. `write` streams blocks of rows, so a result never has to fit in memory.
"""
