"""PyTorch Geometric's side of the benchmark: the networks of its own examples, at jaxnre's sizes.

It runs in the Python that `$GEOMETRIC_PYTHON` names, which needs `torch_sparse` and SciPy too.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torch_geometric import nn
from torch_geometric.data import Data
from torch_geometric.loader import NeighborLoader
from worker import features_in, serve

Run = Callable[[int], Any]


def dropout(rows: torch.Tensor, rate: float, training: bool) -> torch.Tensor:
    """Of dense or sparse rows."""
    if not rows.is_sparse_csr:
        return functional.dropout(rows, rate, training)
    values = functional.dropout(rows.values(), rate, training)
    return torch.sparse_csr_tensor(rows.crow_indices(), rows.col_indices(), values, rows.shape)


class Network(torch.nn.Module):
    """Two layers of one kind."""

    def __init__(self, name: str, width: int, classes: int) -> None:
        super().__init__()
        self.name, self.dropout = name, 0.6 if name == "gat" else 0.5
        if name == "gcn":
            self.first, self.last = (
                nn.GCNConv(*sizes, cached=True, bias=False)
                for sizes in [(width, 16), (16, classes)]
            )
        elif name == "gat":
            self.first = nn.GATConv(width, 8, heads=8, dropout=0.6)
            self.last = nn.GATConv(64, classes, dropout=0.6)
        else:  # it adds its two halves, so 128 columns cost what 256 joined ones do
            self.first, self.last = nn.SAGEConv(width, 128), nn.SAGEConv(128, 128)
            self.classifier = torch.nn.Linear(128, classes)

    def forward(self, rows: torch.Tensor, arcs: torch.Tensor) -> torch.Tensor:
        """The logits."""
        rows = self.first(dropout(rows, self.dropout, self.training), arcs)
        rows = functional.elu(rows) if self.name == "gat" else rows.relu()
        rows = self.last(dropout(rows, self.dropout, self.training), arcs)
        return self.classifier(functional.normalize(rows)) if self.name == "graphsage" else rows


def network(adjacency: Any, path: str, name: str, num_epochs: int, sparse: bool = False) -> Run:
    """The logits after training. Its data sets have dense features; `sparse` makes them CSR."""
    warnings.simplefilter("ignore")
    given = np.load(path)
    features = torch.tensor(features_in(given).toarray())
    features = functional.normalize(features, 1 + (name == "graphsage"))
    features = features.to_sparse_csr() if sparse else features
    labels, train = (torch.tensor(given[x], dtype=torch.long) for x in ("labels", "train"))
    arcs = torch.tensor(np.array(adjacency.nonzero()), dtype=torch.long)
    rate = {"gcn": 0.01, "gat": 0.005, "graphsage": 0.003}[name]

    def run(seed: int) -> Any:
        torch.manual_seed(seed)
        model = Network(name, features.shape[1], int(labels.max()) + 1)
        groups = [{"params": part.parameters()} for part in model.children()]
        groups[1]["weight_decay"] = 0 if name == "gcn" else 5e-4
        optimizer = torch.optim.Adam(groups, rate, weight_decay=5e-4)
        data = Data(features, arcs, y=labels)
        loader = name == "graphsage" and NeighborLoader(
            data, [10, 25], train, batch_size=512, shuffle=True
        )
        for _ in range(num_epochs):
            for batch in loader or [data]:
                rows = slice(batch.batch_size) if loader else train
                optimizer.zero_grad()
                logits = model(batch.x, batch.edge_index)
                functional.cross_entropy(logits[rows], batch.y[rows]).backward()
                optimizer.step()
        whole = torch.sparse_coo_tensor(arcs, torch.ones(arcs.shape[1]), adjacency.shape)
        with torch.no_grad():  # a list of arcs would gather a row of features for each
            return model.eval()(features, whole.to_sparse_csr() if loader else arcs).numpy()

    return run


if __name__ == "__main__":
    serve(globals())
