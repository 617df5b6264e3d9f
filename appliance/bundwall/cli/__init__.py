"""The bundwall command. Each module holds one group of commands."""
