"""Workers, teams, who wore which tag, and the shifts that follow."""
