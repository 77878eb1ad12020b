"""Makes `import gym` work wherever this folder is on the path, in child processes too."""

from irgym.compat._modules import supply

supply(__name__)
