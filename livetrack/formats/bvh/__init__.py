"""BVH: reading any dialect, and writing the humanoid or another skeleton."""
