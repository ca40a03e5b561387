"""The models that ship with eventlab. They register as any other package's do.

Each declares itself in a light module, and keeps its compiled loops in `kernels`, which is
imported only for a run.
"""
