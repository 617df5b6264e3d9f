"""The tools that jobs call, and the gate through which they call them."""
