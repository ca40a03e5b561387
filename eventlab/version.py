"""The version, which every saved file records."""

__version__ = "0.3.0"
