"""What the tests, the benchmarks and training share. It is not installed with livetrack."""
