"""Estimators that observables share. They know arrays, not networks."""
