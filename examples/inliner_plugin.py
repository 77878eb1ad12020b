"""The advisor that train_inliner.py builds. It writes `trees.py` beside this file."""

from irgym_plugin.advice import Call, advisor
from trees import MARGIN, TREES


@advisor
def trained(call: Call) -> bool:
    row, gain = [*call.features.values(), call.stock], 0.0
    for node in TREES:
        while isinstance(node, tuple):
            feature, threshold, low, high = node
            node = low if row[feature] <= threshold else high
        gain += node
    return call.stock != (gain > MARGIN)
