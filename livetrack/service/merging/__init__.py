"""`run --merge`: other programs' fingers, eyes and expressions, added to each frame as channels."""
