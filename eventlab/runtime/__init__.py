"""How work runs: compilation, threads, progress, memory and files. Knows nothing of networks."""
