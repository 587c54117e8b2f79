"""Skeletons that need no file: Mixamo's, and that of Unreal's mannequin."""
