"""Batches, JSON arrays or Python values in, named columns out."""
