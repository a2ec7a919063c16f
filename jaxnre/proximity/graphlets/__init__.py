"""Graphlet degrees, counted exactly on the host."""

from jaxnre.proximity.graphlets.degrees import graphlet_degrees

__all__ = ["graphlet_degrees"]
