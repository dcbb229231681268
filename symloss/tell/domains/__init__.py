"""Proofs about scores that are confined, or whose optimum lies at an extreme."""
