"""The embedded engine's runners. Each is built from an installed model's folder, in a process of its own.

| Capability | Methods |
|---|---|
| chat, vision | `count_tokens(prompt) -> int`; `generate(prompt) -> Iterator[Completion]` |
| embedding | `embed(texts, queries) -> (float32 array with a row for each text, tokens read)` |
| embedding | `require_whole(texts, queries)`, which refuses a text that `embed` would cut |
| reranking | `rerank(query, passages) -> a logit for each passage` |
| reading | `find(query, passages) -> (start, end, margin) for each passage` |
| speech | `transcribe(audio, hint, language) -> (text, seconds of sound)` |

A cancelled `generate` is closed at its next `yield`, so it should yield often, if only an empty text.
The engine checks the prompt's length and applies its stop texts.
"""

RUNNERS = {  # "module:Class", by a model's first capability.
    "chat": "language:LanguageModel",
    "embedding": "embedder:Embedder",
    "reranking": "reranker:Reranker",
    "reading": "span_finder:SpanFinder",
    "speech": "transcriber:Transcriber",
    "vision": "vision:VisionModel",
}
