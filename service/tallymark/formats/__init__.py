"""Bytes and Python values in, named columns out."""
