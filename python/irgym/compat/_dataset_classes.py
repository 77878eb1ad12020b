"""The names of `compiler_gym.envs.llvm.datasets`: a class for each of irgym's datasets that CompilerGym has one for."""

from collections.abc import Iterator
from typing import Any

from irgym.compat._datasets import Dataset, Datasets

_NAMES = {
    "AnghaBenchDataset": "anghabench-v1",
    "BlasDataset": "blas-v0",
    "CBenchDataset": "cbench-v1",
    "CBenchLegacyDataset": "cBench-v0",
    "CHStoneDataset": "chstone-v0",
    "CLgenDataset": "clgen-v0",
    "CsmithDataset": "csmith-v0",
    "GitHubDataset": "github-v0",
    "JotaiBenchDataset": "jotaibench-v0",
    "LinuxDataset": "linux-v0",
    "LlvmStressDataset": "llvm-stress-v0",
    "MibenchDataset": "mibench-v1",
    "NPBDataset": "npb-v0",
    "OpenCVDataset": "opencv-v0",
    "POJ104Dataset": "poj104-v1",
    "TensorFlowDataset": "tensorflow-v0",
}


class _Known(Dataset):
    _name: str

    def __init__(self, site_data_base: object = None, **_: Any) -> None:
        """irgym keeps the files under `IRGYM_HOME`, whatever is given."""
        super().__init__(self._name)


def get_llvm_datasets(site_data_base: object = None) -> Iterator[Dataset]:
    return iter(Datasets())


globals().update({name: type(name, (_Known,), {"__module__": __name__, "_name": it}) for name, it in _NAMES.items()})
