"""Segments that differ in an outcome: it weighs the columns and casts the votes of the one tree."""
