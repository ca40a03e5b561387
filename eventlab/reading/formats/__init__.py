"""From files and objects to tables."""
