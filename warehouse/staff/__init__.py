"""The pages and endpoints for workers, tags, hours, the kiosk and Review."""
