"""Files for analysis in other programs."""
