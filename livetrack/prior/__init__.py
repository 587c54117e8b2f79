"""What a human body can do, and is likely to be doing."""
