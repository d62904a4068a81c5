"""Each function here turns tables of numbers into one Matplotlib figure."""
