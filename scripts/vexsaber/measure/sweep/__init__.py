"""Measure many configurations, locally or on a cluster."""
