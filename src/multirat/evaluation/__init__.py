"""Measuring policies on unseen days."""
