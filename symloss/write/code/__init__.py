"""A loss as a NumPy or PyTorch module: batched, for any number of classes, and stable at extreme scores."""

from symloss.write.code.module import export_module

__all__ = ["export_module"]
