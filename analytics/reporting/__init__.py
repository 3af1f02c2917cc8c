"""Each figure of a report, declared once, and the queries that add them up. It knows stored results by lookups only."""
