"""Whom people choose: a history, effects measured on it, and a conditional logit."""
