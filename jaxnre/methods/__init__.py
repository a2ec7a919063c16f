"""Published methods, each a short recipe over the shared parts."""

from jaxnre.methods.decorator import DirectionDropped, method
from jaxnre.methods.entries import ALL_METHODS, METHODS, Entry
from jaxnre.methods.factorization.arope import polynomial_svd

__all__ = ["ALL_METHODS", "METHODS", "DirectionDropped", "Entry", "method", "polynomial_svd"]
