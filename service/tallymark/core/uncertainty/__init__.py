"""How sure a number is. docs/statistics.md explains each method and gives its measured error rates."""
