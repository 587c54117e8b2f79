"""Binary glTF and VRM: reading avatars and writing animation."""
