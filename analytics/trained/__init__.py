"""The stored models, and which of them is in use."""
