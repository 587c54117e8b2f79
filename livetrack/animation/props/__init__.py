"""Props in hands: who holds which and when, and keeping them there when the hands go elsewhere."""
