"""Numbers that several layers share, and that `--help` shows without loading numpy."""

#: With 39 replicas, the log is the lowest or the highest of 40 by chance one time in 20.
NULL_REPLICAS = 39
