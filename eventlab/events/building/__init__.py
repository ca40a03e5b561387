"""From arrays of codes and times to events: dropping, sorting and pairing, in place."""
