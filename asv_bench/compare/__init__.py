"""The side-by-side comparison with peers: ``python -m asv_bench.compare``."""
