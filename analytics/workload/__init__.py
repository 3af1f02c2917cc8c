"""Distance and status per shift, and the reports made of them."""
