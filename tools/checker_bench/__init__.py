"""Times the checker beside Oclgrind. See docs/benchmarks.md."""
