"""Baselines for the architect-builder game. They are plug-ins, and use only its public API."""
