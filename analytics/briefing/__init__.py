"""What happened in a week, why, and what is most worth doing: the overview, the email and the list of sites."""
