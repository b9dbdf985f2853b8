"""One set-up fitted to many files or many Y columns, each on its own.

``sources`` makes a data set of each, ``running`` fits them on the processes of ``pool``, and
``batches`` keeps them in a project. ``numbers`` finds the numbers that their names hold.
"""
