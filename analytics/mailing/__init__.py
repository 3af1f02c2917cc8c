"""What Footwork sends by email: reports, and alerts to admins."""
