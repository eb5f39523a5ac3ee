"""The shapes of options, results and problems, shared by HTTP, the command line and Python."""
