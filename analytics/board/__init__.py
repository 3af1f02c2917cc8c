"""What is going on now: who is on shift, where they are, and who needs attention."""
