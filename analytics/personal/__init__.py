"""The speeds that a worker's tag gives for their phone's recordings."""
