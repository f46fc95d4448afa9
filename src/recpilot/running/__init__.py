"""Trials on threads or a cluster, with progress and checkpoints."""
