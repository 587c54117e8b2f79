"""OSC on the wire: livetrack's addresses, and packing and receiving messages."""
