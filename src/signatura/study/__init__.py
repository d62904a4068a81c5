"""The study file, as typed specifications."""
