"""Measurements of speed, memory and statistical coverage. The Makefile runs them."""
