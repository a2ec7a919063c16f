"""TADW and M-NMF as their papers write them, in dense NumPy: for the benchmark and as oracles."""

from typing import Any

import numpy as np
import scipy.linalg


def unit(matrix: np.ndarray, axis: int, power: int = 2) -> np.ndarray:
    """Rows or columns of norm 1, or of zeros."""
    norms = np.linalg.norm(matrix, power, axis=axis, keepdims=True)
    return matrix / np.where(norms > 0, norms, 1)


def tadw_vectors(
    adjacency: np.ndarray, words: np.ndarray, start: np.ndarray, rank: int = 200, rounds: int = 10
) -> np.ndarray:
    """Alternating exact steps from H = `start`, with lambda = 0.2."""
    step = unit(adjacency, 1, 1)
    matrix = (step + step @ step) / 2
    counts = np.maximum(np.count_nonzero(words, axis=0), 1).astype(words.dtype)
    weighted = words * np.log(len(words) / counts)
    left, values, _ = scipy.linalg.svd(weighted, full_matrices=False)
    text, h, ridge = left[:, :rank].T, start, 0.1 * np.eye(len(start), dtype=start.dtype)
    for _ in range(rounds):
        b = h @ text
        w = np.linalg.solve(b @ b.T + ridge, b @ matrix.T)
        h = np.linalg.solve(w @ w.T + ridge, w @ matrix @ text.T)
    return unit(np.hstack([w.T, text.T * values[:rank] @ h.T]), 0)


def mnmf_factors(
    adjacency: np.ndarray, start: Any, weights: tuple[float, float, float], rounds: int
) -> tuple[np.ndarray, ...]:
    """The multiplicative updates of M, U, C and H, under the paper's alpha, beta and lambda."""
    (m, u, c, h), (a, b, strict), floor = start, weights, 1e-20
    rows, degrees = unit(adjacency, 1), adjacency.sum(axis=1)
    s, null = adjacency + 5 * (rows @ rows.T), np.outer(degrees, degrees) / degrees.sum()
    for _ in range(rounds):
        m = m * (s @ u) / (m @ (u.T @ u) + floor)
        u = u * (s.T @ m + a * h @ c) / (u @ (m.T @ m + a * c.T @ c) + floor)
        c = c * (h.T @ u) / (c @ (u.T @ u) + floor)
        e, q = 2 * b * (null @ h), h @ (h.T @ h)
        pull = 2 * b * (adjacency @ h) + 2 * a * u @ c.T + (4 * strict - 2 * a) * h
        h = h * np.sqrt((np.sqrt(e * e + 16 * strict * q * pull) - e) / (8 * strict * q + floor))
        m, u, c, h = (np.maximum(x, 1e-10) for x in (m, u, c, h))  # subnormals are slow
    return m, u, c, h
