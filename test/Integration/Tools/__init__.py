"""The command-line tools, and the limits that they share with Python."""
