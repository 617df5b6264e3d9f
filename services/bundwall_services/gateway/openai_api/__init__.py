"""The OpenAI-compatible API under /v1/ on the gateway's HTTP listener. See docs/openai-api.md."""
