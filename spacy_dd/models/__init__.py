"""Thinc architectures around PyTorch modules: tensors in, scores out."""
