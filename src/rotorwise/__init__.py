"""Diagnose gearboxes and bearings from vibration, and learn the faults nobody labelled."""
