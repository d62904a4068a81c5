"""Reads the files of a cohort: its sheets, images, masks and gene expression.

`load.load_cohort` takes a sheet through these modules, in this order:

- `files`, `grids` and `layouts` read a file as rows of text.
- `headers` and `sheets` find the table in those rows, and `joining` joins several tables.
- `variables` gives each column its type and values, by `columns`, `numbers`, `dates` and
  `categories`.
- `selection` applies `keep`, and `outcomes` reads the outcomes.

`outliers` and `placeholders` find doubtful values. `identifying`, `rare` and `digests` keep
patients out of shareable files.
"""
