"""Tries random episodes, and saves the best as a state: random_search.py URI STATES.csv"""

import random
import sys

import compiler_gym
import gym
from compiler_gym.util.timer import Timer
from compiler_gym.wrappers import TimeLimit

benchmark, output = sys.argv[1:]
random.seed(0)


def make_env():
    return gym.make("llvm-autophase-ic-v0", benchmark=benchmark)


best = None
with TimeLimit(make_env(), max_episode_steps=30) as env, Timer("Searched"):
    assert isinstance(env.action_space, gym.spaces.Discrete)
    for _ in range(10):
        observation, done, info = env.reset(), False, {}
        while not done:
            observation, _, done, info = env.step(random.randrange(env.action_space.n))
        assert observation in env.observation_space
        if "error_details" not in info and (best is None or env.episode_reward > best.reward):
            best = env.state.copy()

with compiler_gym.CompilerEnvStateWriter(open(output, "w")) as writer:
    writer.write_state(best)
(result,) = compiler_gym.validate_states(make_env, [best], nproc=1)
print(f"best reward {best.reward:.4f}, replayed: {result.reward_validated and not result.reward_validation_failed}")
