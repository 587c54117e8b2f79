"""The examples from which `train_misfit` learns."""
