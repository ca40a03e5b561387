"""Algorithms on a static graph: cores, distances, partitions and rewiring."""
