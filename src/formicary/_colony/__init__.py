"""The default method, which docs/method.md explains. `growing` makes the tree, and `cut` reads it."""
