"""The jobs that users ask for. Each module here is one job, and reads as its outline.

What the jobs share lies in the packages `stages`, `checks`, `privacy` and `output`.
"""
