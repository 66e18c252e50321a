"""How the cost of each job changes as the store, the audience and the input grow."""
