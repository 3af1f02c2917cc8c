"""Ways to walk less, and what each is worth: slotting, batching, pick sequence, and the replay that prices them."""
