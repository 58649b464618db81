"""Random choices for the sweeps."""


def pick(rng, choices):
    """Unlike `rng.choice`, this gives the item itself, and takes items of any kind."""
    return choices[rng.integers(len(choices))]
