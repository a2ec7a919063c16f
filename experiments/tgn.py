"""Events a second for training PyTorch Geometric's `TGNMemory` with a perceptron on links.

It runs in an environment of its own, on an `.npy` of sources, targets and times.
"""

import sys
import time

import numpy as np
import torch
from torch_geometric.nn import TGNMemory
from torch_geometric.nn.models.tgn import IdentityMessage, LastAggregator

WIDTH, BATCH = 128, 200


def main() -> None:
    """Print the rate of the quicker of two epochs."""
    sources, targets, times = torch.from_numpy(np.load(sys.argv[1]))
    n = int(max(sources.max(), targets.max())) + 1
    memory = TGNMemory(n, 1, WIDTH, 1, IdentityMessage(1, WIDTH, 1), LastAggregator())
    left, right, out = (torch.nn.Linear(WIDTH, x) for x in (WIDTH, WIDTH, 1))
    optimizer = torch.optim.Adam(torch.nn.ModuleList([memory, left, right, out]).parameters())
    seconds = []
    for _ in range(2):
        memory.reset_state()
        start = time.perf_counter()
        for u, v, t in zip(*(x.split(BATCH) for x in (sources, targets, times)), strict=True):
            optimizer.zero_grad()
            nodes, places = torch.cat([u, v, torch.randint(n, u.shape)]).unique(return_inverse=True)
            states = memory(nodes)[0][places].view(3, len(u), WIDTH)
            true, false = out(torch.relu(left(states[0]) + right(states[1:])))
            memory.update_state(u, v, t, torch.zeros(len(u), 1))
            torch.nn.functional.softplus(torch.cat([-true, false])).mean().backward()
            optimizer.step()
            memory.detach()
        seconds.append(time.perf_counter() - start)
    print(len(sources) / min(seconds))


if __name__ == "__main__":
    main()
