"""Physical rules on spectra: what a recording suggests with no learning."""
