"""The client, command line, launcher and the runtime that the services share."""
