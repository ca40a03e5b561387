"""From tables to a log: one scan into arrays, which are then cleaned, sorted and paired."""
