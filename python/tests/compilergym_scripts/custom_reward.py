"""Rewards the removal of loads and stores, which a derived space counts: custom_reward.py URI"""

import sys

import compiler_gym
import gym
from compiler_gym.spaces import Reward, Scalar
from compiler_gym.util.gym_type_hints import ObservationType
from compiler_gym.views import ObservationView


class FewerMemoryOps(Reward):
    def __init__(self):
        super().__init__(name="fewer", observation_spaces=["MemoryOps"], default_negates_returns=True)
        self.count = None

    def reset(self, benchmark, observation_view: ObservationView):
        self.count = observation_view["MemoryOps"]

    def update(self, actions, observations: list[ObservationType], observation_view):
        fall, self.count = self.count - observations[0], observations[0]
        return fall


class Halved(gym.RewardWrapper):
    def reward(self, reward):
        return reward / 2


with compiler_gym.make("llvm-v0", benchmark=sys.argv[1]) as env:
    env.observation.add_derived_space(
        id="MemoryOps",
        base_id="InstCountDict",
        space=Scalar(name="MemoryOps", min=0, dtype=int),
        translate=lambda counts: counts["LoadCount"] + counts["StoreCount"],
    )
    env.reward.add_space(FewerMemoryOps())
    env.observation_space, env.reward_space = "MemoryOps", "fewer"
    before = env.reset()
    with env.fork() as fork:
        halved = Halved(fork).step(env.action_space["-mem2reg"])[1]
    after, reward, done, info = env.step(env.action_space["-mem2reg"])
    print(f"from {before} to {after}: reward {reward}, total {env.episode_reward}, halved in a fork {halved}")
