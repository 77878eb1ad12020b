"""Where CompilerGym and `gym` keep their names, and what to use in place of those that are left out."""

_LAYOUT = {
    ".": "envs.compiler_env",
    "._command_line": "envs.llvm.benchmark_from_command_line",
    "._connection": "service service.connection",
    "._dataset_classes": "envs.llvm.datasets",
    "._features": "third_party.autophase third_party.llvm.instcount",
    "._flags": "util.flags.benchmark_from_flags util.flags.env_from_flags",
    "._folders": "util.runfiles_path util.temporary_working_directory",
    "._hints": "util.gym_type_hints",
    "._leaderboard": "leaderboard.llvm_instcount",
    "._logging": "util.debug_util util.logging",
    "._observations": "envs.llvm.lexed_ir",
    "._proto": "service.proto",
    "._random_search": "random_search",
    "._rewards": "envs.llvm.llvm_rewards",
    "._state": "compiler_env_state",
    "._statistics": "util.statistics",
    "._text": "util.shell_format util.tabulate util.truncate",
    "._timer": "util.timer",
    "._tools": "third_party.llvm",
    "._validation": "validate validation_result",
    "._views": "views views.observation views.observation_space_spec views.reward",
    ".datasets": "datasets.benchmark datasets.dataset datasets.datasets datasets.files_dataset datasets.uri",
    ".envs.llvm": "envs.llvm.compute_observation envs.llvm.llvm_benchmark envs.llvm.llvm_env",
    ".errors": """errors.dataset_errors errors.download_errors errors.service_errors errors.validation_errors
        validation_error""",
    ".spaces": """spaces.box spaces.commandline spaces.dict spaces.discrete spaces.named_discrete spaces.permutation
        spaces.reward spaces.runtime_reward spaces.scalar spaces.sequence spaces.space_sequence spaces.tuple""",
    ".wrappers": """wrappers.commandline wrappers.core wrappers.counter wrappers.datasets wrappers.fork wrappers.llvm
        wrappers.sqlite_logger wrappers.time_limit wrappers.validation""",
    ".gym._core": "gym.core",
    ".gym._logger": "gym.logger",
    ".gym._registration": "gym.envs gym.envs.registration util.registration",
    ".gym._seeding": "gym.utils.seeding",
    ".gym._wrappers": "gym.wrappers gym.wrappers.time_limit",
    "gymnasium.error": "gym.error",
    ".gym._spaces": """gym.spaces gym.spaces.box gym.spaces.dict gym.spaces.discrete gym.spaces.multi_binary
        gym.spaces.multi_discrete gym.spaces.space gym.spaces.tuple gym.spaces.utils""",
}

SOURCES = {path: source for source, paths in _LAYOUT.items() for path in paths.split()}
"""For each module under `irgym.compat` that has no file, the module that has its names."""

_FLAGS = "benchmark_from_flags env_from_flags episode_length episodes learning_rate nproc output_dir seed"
FLAG_MODULES = {*(f"util.flags.{name}" for name in _FLAGS.split()), "leaderboard.llvm_instcount"}
"""Importing one defines its flags."""

EMPTY = {"gym.utils", "leaderboard", "third_party", "util", "util.flags"}

_INSTEAD = {
    "gcc GccEnv loop_tool LoopToolEnv mlir MlirEnv": "there is only the LLVM env: use llvm-v0",
    """service send_params CompilationSession CompilerGymServiceConnection LLVM_SERVICE_BINARY runtime
    client_service_compiler_env compilation_session""": "there is no RPC service: a new observation or cost is a "
    "plugin (`irgym plugin new`), and env.worker_pid is the process that runs LLVM",
    "Benchmark File": "use make_benchmark, or from_file or from_file_contents of compiler_gym.datasets.Benchmark",
    "sources add_source write_sources_to_directory BenchmarkSource": "a benchmark keeps no sources: use env.ir",
    "versions": "use env.version and env.compiler_version",
    "raw_step": "use env.multistep(actions, observation_spaces, reward_spaces)",
    "bin": "use the irgym command: `irgym --help` lists what it does",
    "inst2vec": "use the observation Ir2VecSymbolic or Ir2VecFlowAware",
    "cbench TarDataset TarDatasetWithManifest tar_dataset activate deactivate delete require download": "use "
    "env.datasets[NAME], and list archives of your own in $IRGYM_HOME/datasets.toml",
    "specs observation_spaces reward_spaces": "use env.observation.spaces, env.reward.spaces and env.action_space",
    "executor thread_pool parallelization": "use concurrent.futures",
    "commands": "use subprocess",
    "capture_output": "use contextlib.redirect_stdout and redirect_stderr",
    "decorators": "use functools.cached_property",
    "filesystem": "use tempfile and os.replace",
    "logs": "use create_user_logs_dir from compiler_gym.util.runfiles_path",
    "minimize_trajectory": "use env.validate() on forks that take fewer actions",
    "replay_actions replay_actions_from_logs": "use env.apply(state) or env.multistep(actions)",
    "vector": 'use gymnasium.make_vec("irgym/llvm-v0")',
}


def left_out(name: str) -> str:
    """The message for a dotted name that irgym does not have."""
    last = name.rpartition(".")[2]
    other = "use Gymnasium, on irgym/llvm-v0" if name.startswith("gym.") else "docs/migrating.md lists what to use"
    advice = next((advice for names, advice in _INSTEAD.items() if last in names.split()), other)
    return f"irgym has no {name}\n  {advice}"
