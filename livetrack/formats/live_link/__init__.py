"""What Epic's Live Link Face sends and records: ARKit's 52 shapes, and the angles of the head and the eyes."""
