"""Each module words one part of the outline, from numbers that `validate` computed."""
