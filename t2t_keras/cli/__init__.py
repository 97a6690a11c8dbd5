"""The commands: the only code that reads flags or exits."""
