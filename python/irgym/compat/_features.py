"""The names of the features in `Autophase` and `InstCount`. Importing this starts a worker to ask for them."""

from irgym.compat._env import LlvmEnv

with LlvmEnv() as _env:
    AUTOPHASE_FEATURE_NAMES = list(_env.observation.spaces["Autophase"].labels)
    AUTOPHASE_FEATURE_DIM = len(AUTOPHASE_FEATURE_NAMES)
    INST_COUNT_FEATURE_NAMES = [name.removesuffix("Count") for name in _env.observation.spaces["InstCount"].labels]
