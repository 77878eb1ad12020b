"""A leaderboard entry: at each step, the best action of all, or now and then a random one."""

import random
from concurrent.futures import ThreadPoolExecutor

from absl import flags
from compiler_gym.envs import LlvmEnv
from compiler_gym.leaderboard.llvm_instcount import eval_llvm_instcount_policy

flags.DEFINE_float("epsilon", 0.1, "The chance of a random step.")
FLAGS = flags.FLAGS
CHOICES = ["-sroa", "-mem2reg", "-instcombine", "-simplifycfg", "-gvn", "-early-cse", "-dce", "-reg2mem"]


def gain(fork: LlvmEnv, action: int) -> float:
    with fork:
        return fork.step(action)[1]


def e_greedy(env: LlvmEnv) -> None:
    actions = [env.action_space.flags.index(flag) for flag in CHOICES]
    with ThreadPoolExecutor(FLAGS.nproc) as pool:
        for _ in range(20):
            if random.random() < FLAGS.epsilon:
                env.step(random.choice(actions))
                continue
            gains = list(pool.map(gain, [env.fork() for _ in actions], actions))
            if max(gains) <= 0:
                return
            env.step(actions[gains.index(max(gains))])


if __name__ == "__main__":
    random.seed(0)
    eval_llvm_instcount_policy(e_greedy)
