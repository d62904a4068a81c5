"""The jobs that users ask for; each module reads as the outline of one."""
