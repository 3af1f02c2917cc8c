"""Users' files to checked values. Nothing here needs Django or a database."""
