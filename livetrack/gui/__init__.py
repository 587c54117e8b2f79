"""Windows. Qt loads only when one opens."""
