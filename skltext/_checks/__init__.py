"""The parts of ``skltext.testing``."""
