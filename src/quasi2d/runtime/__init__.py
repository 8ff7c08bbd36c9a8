"""Services for running a job: paths, atomic output, locks, progress, JIT and format versions."""
