"""Recording takes without ever holding up the loop."""
