"""A new site's first steps: what it has, and what each missing piece would unlock."""
