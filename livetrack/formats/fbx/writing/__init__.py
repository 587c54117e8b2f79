"""Writing a glTF document as binary FBX 7.4. `writer.py` is the way in."""
