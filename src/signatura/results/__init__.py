"""All that a run or an outside validation found, as plain data that names no patient.

A result type is a frozen dataclass. Its fields are JSON values, tuples, dictionaries with text
for keys, a `Frame`, an `Array`, a model's `Part`, or other result types. Its annotations are
all that `storage` needs to save it and to read it back.
"""
