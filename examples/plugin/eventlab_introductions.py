"""A model for eventlab, in plain Python."""

from typing import Annotated

from eventlab import Parameter, generator

CHANCE = {"at_least": 0, "at_most": 1, "search": (0.01, 0.9)}


@generator
def introductions(
    rng,
    *,
    novelty: Annotated[float, Parameter("The chance of calling a newcomer.", **CHANCE)] = 0.1,
    closure: Annotated[float, Parameter("Else, of calling a contact's contact.", **CHANCE)] = 0.2,
):
    """People call old contacts, their contacts' contacts, or somebody new."""
    calls = {0: [1], 1: [0]}  # Whom each person has talked to, once for each call.
    callers = [0, 1]  # Those who talk more are likelier to call next.
    while True:
        caller = callers[rng.integers(len(callers))]
        called = calls[caller][rng.integers(len(calls[caller]))]
        if rng.random() < novelty:
            called = len(calls)
        elif rng.random() < closure:
            called = calls[called][rng.integers(len(calls[called]))]
        if called != caller:
            calls[caller].append(called)
            calls.setdefault(called, []).append(caller)
            callers += [caller, called]
            yield caller, called
