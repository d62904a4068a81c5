"""Arrays in, numbers out. R is the arbiter of every convention."""
