"""A random search on several threads."""

import math
import os
import random
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from irgym._benchmark import PathLike
from irgym.compat._folders import create_user_logs_dir
from irgym.errors import UsageError


class RandomAgentWorker(threading.Thread):
    """Runs episodes until `alive` is false, and at least one. Each ends after `patience` steps with no new best."""

    def __init__(self, make_env: Callable[[], Any], patience: int) -> None:
        super().__init__()
        self._make_env, self._patience = make_env, patience
        self.alive = True
        self.total_environment_count = self.total_episode_count = self.total_step_count = 0
        self.best_returns = -math.inf
        self.best_actions: list[int] = []
        self.best_commandline = ""
        self.best_found_at_time = time.time()
        self.error: Exception | None = None
        """What ended the thread, if it failed."""

    def run(self) -> None:
        try:
            with self._make_env() as env:
                self.total_environment_count += 1
                while self.alive or not self.total_episode_count:
                    self._run_episode(env)
        except Exception as error:
            self.error = error
            raise

    def _run_episode(self, env: Any) -> None:
        env.reset()
        self.total_episode_count += 1
        actions, returns, best, stale = [], 0.0, -math.inf, 0
        while stale <= self._patience and (self.alive or not self.best_actions):
            actions.append(random.randrange(env.action_space.n))
            _, reward, done, info = env.step(actions[-1])
            self.total_step_count += 1
            if "error_type" in info:
                return
            returns += reward
            best, stale = max(best, returns), 0 if returns > best else stale + 1
            if returns > self.best_returns:
                self.best_returns, self.best_actions = returns, list(actions)
                self.best_commandline, self.best_found_at_time = env.commandline(), time.time()
            if done:
                return


def random_search(
    make_env: Callable[[], Any],
    outdir: PathLike | None = None,
    total_runtime: float | None = 600,
    patience: int = 0,
    nproc: int | None = None,
    skip_done: bool = False,
) -> Any:
    """Searches for so many seconds, or until Ctrl-C, and returns an env at the best state.

    `outdir` gets that state's command line and its module. `skip_done` is accepted and unused.
    """
    env = make_env()
    env.reset()
    if env.reward_space is None:
        env.close()
        raise UsageError("a random search needs an env with a reward space")
    folder = Path(outdir) if outdir else create_user_logs_dir("random")
    folder.mkdir(parents=True, exist_ok=True)
    workers = [RandomAgentWorker(make_env, patience or env.action_space.n) for _ in range(nproc or os.cpu_count() or 1)]
    deadline = time.monotonic() + (total_runtime or math.inf)
    for worker in workers:
        worker.start()
    try:
        while time.monotonic() < deadline and all(worker.is_alive() for worker in workers):
            time.sleep(0.05)
    except KeyboardInterrupt:
        pass
    for worker in workers:
        worker.alive = False
    for worker in workers:
        worker.join()
    if error := next((worker.error for worker in workers if worker.error), None):
        env.close()
        raise error
    env.multistep(max(workers, key=lambda worker: worker.best_returns).best_actions)
    (folder / "random_search_best_actions_commandline.txt").write_text(f"{env.commandline()}\n")
    env.write_bitcode(folder / "optimized.bc")
    steps = sum(worker.total_step_count for worker in workers)
    print(f"The best of {steps} steps earns {env.episode_reward:.4f}, and is in {folder}")
    return env
