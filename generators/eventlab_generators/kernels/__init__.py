"""The models' compiled loops, and the arrays that they work on."""
