"""Whether a calibration still belongs to the devices, and to where they are worn."""
