"""The console: web pages over the public API. It holds no domain logic and no privilege of its own."""
