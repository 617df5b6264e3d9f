"""`bundwall doctor`: one small check for each concern, in checks/."""
