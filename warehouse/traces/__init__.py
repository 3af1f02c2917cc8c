"""Tags and the store of their fixes."""
