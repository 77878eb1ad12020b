"""One side of peer.py: does each job that it reads, one a line, and answers with the seconds that it took.

The same code drives both libraries, each in its own Python. An answer is null if a pass crashed or hung.
"""

import importlib
import json
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from time import perf_counter
from typing import Any

library = importlib.import_module(sys.argv[1])
ENVS = ExitStack()


class Failed(Exception):
    pass


def make(uri: str) -> Any:
    # Without a benchmark of its own, CompilerGym would download a dataset.
    return library.make("llvm-v0", benchmark=uri, observation_space="InstCount", reward_space="IrInstructionCount")


@cache
def kept_env(uri: str) -> Any:
    return ENVS.enter_context(make(uri))


def step(env: Any, action: int) -> bool:
    """Says whether the action had no effect."""
    *_, ended, info = env.step(action)
    if ended:
        raise Failed
    return bool(info["action_had_no_effect"])


def after(uri: str, actions: list[int]) -> Any:
    env = kept_env(uri)
    env.reset()
    for action in actions:
        step(env, action)
    return env


def start(uri: str, actions: list[int]) -> float:
    started = perf_counter()
    with make(uri) as env:
        env.reset()
        return perf_counter() - started


def idle_steps(uri: str, actions: list[int]) -> list[float | None]:
    """The time of each step that had no effect."""
    env, times = after(uri, []), list[float | None]()
    for action in actions:
        started = perf_counter()
        times.append(perf_counter() - started if step(env, action) else None)
    return times


def episode(uri: str, actions: list[int]) -> float:
    started = perf_counter()
    after(uri, actions)
    return perf_counter() - started


def first_episode(uri: str, actions: list[int]) -> float:
    """Starting the env is left out."""
    with make(uri) as env:
        env.reset()
        started = perf_counter()
        env.reset()
        for action in actions:
            step(env, action)
        return perf_counter() - started


def forks(uri: str, actions: list[int]) -> float:
    """Takes the first half of the actions, then tries each of the others in a fork."""
    half = len(actions) // 2
    env = after(uri, actions[:half])
    started = perf_counter()
    for action in actions[half:]:
        with env.fork() as fork:
            step(fork, action)
    return (perf_counter() - started) / half


def object_size(uri: str, actions: list[int]) -> float:
    env = after(uri, actions)
    started = perf_counter()
    env.observation["ObjectTextSizeBytes"]
    return perf_counter() - started


JOBS: list[Callable[[str, list[int]], object]] = [start, idle_steps, episode, first_episode, forks, object_size]

for line in sys.stdin:
    name, *arguments = json.loads(line)
    try:
        answer = next(job for job in JOBS if job.__name__ == name)(*arguments)
    except Failed:
        answer = None
    print(json.dumps(answer), flush=True)
ENVS.close()
