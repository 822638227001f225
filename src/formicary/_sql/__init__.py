"""A model as one SELECT, which places rows in the user's own database."""
