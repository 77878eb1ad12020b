from irgym_plugin.advice import Call, advisor


@advisor
def constants(call: Call, cost: int = 40) -> bool:
    """Inlines what LLVM would, and also each small callee that is given a constant."""
    is_small = call.features["cost_estimate"] <= cost
    return call.stock or (is_small and call.features["nr_ctant_params"] > 0)
