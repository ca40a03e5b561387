"""What `fit` and `sweep` share: parameter spaces, simulations, their workers and their store."""
