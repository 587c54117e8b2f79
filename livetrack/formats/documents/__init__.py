"""The small TOML and JSON files that people read and edit."""
