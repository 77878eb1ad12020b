"""Rewards that are computed in Python, and the description of those that are not."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from irgym._rewards import RewardSpec
from irgym.compat._spaces import Scalar
from irgym.errors import InputError, UsageError


class Reward(RewardSpec, Scalar):
    """Override `update`, and `reset` if it keeps anything, and give one to `env.reward.add_space`."""

    def __init__(
        self,
        name: str | None = None,
        observation_spaces: Iterable[str] | None = None,
        default_value: float = 0,
        min: float | None = None,
        max: float | None = None,
        default_negates_returns: bool = False,
        success_threshold: float | None = None,
        deterministic: bool = False,
        platform_dependent: bool = True,
        id: str | None = None,
    ) -> None:
        name = name or id
        if not name:
            raise UsageError("a reward needs a name")
        Scalar.__init__(self, name, -math.inf if min is None else min, math.inf if max is None else max)
        self.id = name
        self.range = (self.min, self.max)
        self.observation_spaces = list(observation_spaces or ())
        self.default_value = default_value
        self.default_negates_returns = default_negates_returns
        self.success_threshold = success_threshold
        self.deterministic = deterministic
        self.platform_dependent = platform_dependent

    def reset(self, benchmark: Any, observation_view: Any) -> None:
        """Called at the start of each episode."""

    def update(self, actions: Any, observations: list[Any], observation_view: Any) -> float:
        """The reward of a step, from the values of `observation_spaces` after it."""
        raise NotImplementedError(f"the reward {self.name} has no update() of its own")

    def reward_on_error(self, episode_reward: float) -> float:
        """The reward of a step that LLVM did not survive."""
        return self.default_value - episode_reward if self.default_negates_returns else self.default_value


class PluginReward(Reward):
    """One of the rewards of `irgym spaces`. The engine computes it."""

    def __init__(self, spec: RewardSpec) -> None:
        super().__init__(
            spec.id,
            default_negates_returns=True,
            success_threshold=1 if spec.id.endswith(("Oz", "O3")) else None,
            deterministic=spec.deterministic,
            platform_dependent=is_platform_dependent(spec.plugin),
        )
        self.plugin = spec.plugin


class DefaultRewardFromObservation(Reward):
    """The rise in an observation. An episode's first step earns its whole value."""

    def __init__(self, observation_name: str, **kwargs: Any) -> None:
        super().__init__(**{"name": observation_name, "observation_spaces": [observation_name], **kwargs})
        self.previous_value = 0.0

    def reset(self, benchmark: Any, observation_view: Any) -> None:
        self.previous_value = 0.0

    def update(self, actions: Any, observations: list[Any], observation_view: Any) -> float:
        before, self.previous_value = self.previous_value, float(observations[0])
        return self.previous_value - before


class CostFunctionReward(Reward):
    """The fall in the observation `cost_function`, which starts at the observation `init_cost_function`."""

    def __init__(self, cost_function: str, init_cost_function: str, **kwargs: Any) -> None:
        super().__init__(observation_spaces=[cost_function], **kwargs)
        self.cost_function, self.init_cost_function = cost_function, init_cost_function
        self.previous_cost: Any = None

    def reset(self, benchmark: Any, observation_view: Any) -> None:
        self.previous_cost = None

    def update(self, actions: Any, observations: list[Any], observation_view: Any) -> float:
        before = observation_view[self.init_cost_function] if self.previous_cost is None else self.previous_cost
        self.previous_cost = observations[0]
        return float(before - self.previous_cost)


class NormalizedReward(CostFunctionReward):
    """That fall, over the cost at the start."""

    def get_cost_norm(self, observation_view: Any) -> Any:
        return observation_view[self.init_cost_function]

    def update(self, actions: Any, observations: list[Any], observation_view: Any) -> float:
        return float(super().update(actions, observations, observation_view) / self.get_cost_norm(observation_view))


class BaselineImprovementNormalizedReward(NormalizedReward):
    """That fall, over what a baseline gains."""

    def __init__(self, baseline_cost_function: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.baseline_cost_function = baseline_cost_function

    def get_cost_norm(self, observation_view: Any) -> Any:
        return max(super().get_cost_norm(observation_view) - observation_view[self.baseline_cost_function], 1)


class RuntimeReward(Reward):
    """The seconds by which `estimator` of the timed runs falls. The start is timed once for each program."""

    def __init__(
        self, runtime_count: int, warmup_count: int, estimator: Callable[[Any], Any], default_value: float = 0
    ) -> None:
        super().__init__("runtime", ["Runtime"], default_value, default_negates_returns=True)
        self.runtime_count, self.warmup_count, self.estimator = runtime_count, warmup_count, estimator
        self.current_benchmark: Any = None
        self.starting_runtime: Any = None
        self.previous_runtime: Any = None

    def reset(self, benchmark: Any, observation_view: Any) -> None:
        if benchmark != self.current_benchmark:
            if not observation_view["IsRunnable"]:
                raise InputError(
                    f"{benchmark} is not runnable, so it has no run time\n"
                    "  it needs a run command (run= of make_benchmark) that exits with status 0"
                )
            self.starting_runtime = self.estimator(observation_view["Runtime"])
            self.current_benchmark = benchmark
        self.previous_runtime = self.starting_runtime

    def update(self, actions: Any, observations: list[Any], observation_view: Any) -> float:
        before, self.previous_runtime = self.previous_runtime, self.estimator(observations[0])
        return float(before - self.previous_runtime)


def is_platform_dependent(plugin: str) -> bool:
    """Whether a plugin measures machine code."""
    return plugin.partition("@")[0] in ("cycles", "runtime", "stack", "textsize")
