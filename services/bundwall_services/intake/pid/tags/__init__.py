"""Says what each piece of lettering names."""
