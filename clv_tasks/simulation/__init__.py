"""A made-up catalogue retailer, for the demo, the tests and the benchmarks."""
