"""The 3D view and the widgets that both windows share. Qt loads only when a window opens."""
