"""Makes a program runnable, and rewards each pass with the time that it saves: run_time.py FILE"""

import sys

import compiler_gym
import numpy as np
from compiler_gym.envs.llvm import llvm_benchmark
from compiler_gym.errors import BenchmarkInitError
from compiler_gym.service import ConnectionOpts
from compiler_gym.wrappers import RuntimePointEstimateReward

benchmark = llvm_benchmark.make_benchmark(sys.argv[1])
env = compiler_gym.make("llvm-v0", benchmark=benchmark, connection_settings=ConnectionOpts(rpc_max_retries=2))
with RuntimePointEstimateReward(env, runtime_count=3, warmup_count=1, estimator=np.min) as env:
    try:
        env.reset()
    except BenchmarkInitError:
        print("not runnable yet")

    benchmark = compiler_gym.datasets.Benchmark.from_file("benchmark://mine-v0/timed", sys.argv[1])
    config = benchmark.proto.dynamic_config
    config.build_cmd.argument.extend(["$CC", "$IN", *llvm_benchmark.get_system_library_flags()])
    config.build_cmd.outfile.append("a.out")
    config.run_cmd.argument.append("./a.out")
    config.build_cmd.timeout_seconds = config.run_cmd.timeout_seconds = 30

    env.reset(benchmark=benchmark)
    rewards = [env.step(env.action_space[flag])[1] for flag in ["-mem2reg", "-instcombine"]]
    space = env.reward_space
    assert np.isclose(sum(rewards), space.starting_runtime - space.previous_runtime)
    print(f"{space.name}: {len(env.observation['Runtime'])} runs, {env.episode_reward:+.6f}s saved")
