"""Plans: how many people the open jobs need, who does which, and whom to rotate."""
