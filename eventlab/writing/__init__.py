"""Saving logs, and the tables of what was measured of each node and edge."""
