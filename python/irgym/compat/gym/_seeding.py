"""The names of `gym.utils.seeding`."""

import secrets

import numpy as np


def np_random(seed: int | None = None) -> tuple[np.random.RandomState, int]:
    """Scripts call `randint` and `rand`, which the generator from Gymnasium's function lacks."""
    seed = secrets.randbits(32) if seed is None else seed
    return np.random.RandomState(np.random.MT19937(seed)), seed
