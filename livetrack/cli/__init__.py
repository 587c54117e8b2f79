"""The command line. It holds no logic that a script would want."""
