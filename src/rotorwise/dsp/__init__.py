"""Pure functions on signals: spectra, packets, envelopes, order tracking, and their compiled kernels."""
