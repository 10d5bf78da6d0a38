"""The files that diffractometers and spectrometers write, read as curves."""
