"""Other tools' plans, as tasks. `convert.convert` is the way in."""
