"""What a site has and what was recorded there."""
