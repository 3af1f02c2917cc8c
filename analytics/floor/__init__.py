"""Where on the floor people were and went."""
