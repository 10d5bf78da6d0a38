"""The public tables, simulated labs and timers that several benchmarks use."""
