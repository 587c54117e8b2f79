"""Benchmarks and training. Run them from the top of the checkout, as python -m scripts.NAME."""
