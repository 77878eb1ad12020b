"""Scores every sequence of some actions, in several processes."""

import itertools
import multiprocessing
import sys

import compiler_gym.util.flags.episode_length
import compiler_gym.util.flags.nproc  # noqa: F401
from absl import app, flags
from compiler_gym.util.flags.benchmark_from_flags import benchmark_from_flags
from compiler_gym.util.flags.env_from_flags import env_from_flags
from compiler_gym.util.statistics import arithmetic_mean
from compiler_gym.wrappers import ConstrainedCommandline

flags.DEFINE_list("actions", ["-dce", "-mem2reg", "-simplifycfg"], "The flags to choose from.")
FLAGS = flags.FLAGS


def score_those_that_start_with(first):
    scores = []
    with ConstrainedCommandline(env_from_flags(benchmark_from_flags()), FLAGS.actions) as env:
        for rest in itertools.product(range(env.action_space.n), repeat=FLAGS.episode_length - 1):
            env.reset()
            reward = sum(env.step(action)[1] for action in [first, *rest])
            scores.append((reward, env.action_space.commandline(env.actions)))
    return scores


def read_flags(arguments):
    FLAGS(arguments)


def main(_):
    with multiprocessing.get_context("spawn").Pool(FLAGS.nproc, read_flags, [sys.argv]) as pool:
        scores = list(itertools.chain(*pool.map(score_those_that_start_with, range(len(FLAGS.actions)))))
    reward, commandline = max(scores)
    print(f"{len(scores)} sequences, mean {arithmetic_mean([score for score, _ in scores]):.1f}")
    print(f"best {reward:.0f}: {commandline}")


if __name__ == "__main__":
    app.run(main)
