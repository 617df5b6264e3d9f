"""Making a plan from the user's words alone. Nothing here sees the text of a document."""
