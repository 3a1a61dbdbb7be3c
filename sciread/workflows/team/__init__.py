"""Working as a team: assignments, packs, merges, the browser and status."""
