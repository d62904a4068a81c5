"""Lays out saved results as a page, a workbook, a Word file and figures. It computes nothing.

`sections/` turn results into the blocks of an `Outline`, `figures/` draw its pictures, and
`render/` writes it to files. `study`, `outside` and `audit` each put one report together.
"""
