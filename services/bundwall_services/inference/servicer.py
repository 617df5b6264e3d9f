"""The gRPC face of the models at work."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from bundwall.errors import OverLimit
from bundwall.runtime.calls import current_call
from bundwall.v1 import inference_pb2 as pb
from bundwall.v1 import inference_pb2_grpc as rpc
from bundwall_services.inference.dispatch import Dispatch
from bundwall_services.inference.engine import Completion
from bundwall_services.inference.fitting import fit
from bundwall_services.inference.prompts import capability_of, prompt_of

_MOST_TEXTS = 4096
_MOST_CHARACTERS = 8_000_000
_TEXTS_A_STEP = 256  # A cancelled call stops at the end of a step.
_PASSAGES_A_STEP = 32


class InferenceServicer(rpc.InferenceServicer):
    def __init__(self, dispatch: Dispatch) -> None:
        self._dispatch = dispatch

    def Generate(self, request: pb.GenerateRequest, context: object) -> pb.Generation:
        pieces = list(self.StreamGenerate(request, context))
        pieces[-1].text = "".join(piece.text for piece in pieces)
        return pieces[-1]

    def StreamGenerate(self, request: pb.GenerateRequest, context: object) -> Iterator[pb.Generation]:
        prompt, ranks = prompt_of(request), [message.drop_rank for message in request.messages]
        with self._dispatch.use(capability_of(request), request.routing) as use:
            context_tokens = use.choice.model.context_tokens
            prompt, left_out = fit(prompt, ranks, context_tokens, use.engine.count_tokens)
            if request.fewer_will_do:
                room = context_tokens - use.engine.count_tokens(prompt)
                prompt = replace(prompt, max_tokens=max(1, min(prompt.max_tokens, room)))
            piece = Completion()
            with closing(use.engine.generate(prompt, use.cancelled)) as pieces:
                for piece in pieces:
                    use.prompt_tokens, use.output_tokens = piece.prompt_tokens, piece.output_tokens
                    if piece.text:
                        yield pb.Generation(text=piece.text)
            use.truncated = piece.truncated
        yield pb.Generation(
            prompt_tokens=use.prompt_tokens,
            output_tokens=use.output_tokens,
            truncated=use.truncated,
            model=use.identity,
            left_out=left_out,
        )

    def Embed(self, request: pb.EmbedRequest, context: object) -> pb.Embeddings:
        texts = _limited(request.texts)
        is_search = request.queries and len(texts) == 1 and current_call().caller == "retrieval"
        with self._dispatch.use("embedding", request.routing, brief=is_search) as use:
            if request.whole and texts:
                use.run("require_whole", texts, request.queries)
            # With no texts, an empty query is the quickest way to learn the dimensions.
            steps, queries = _steps(texts or [""], _TEXTS_A_STEP), request.queries or not texts
            parts = [use.run("embed", part, queries) for part in steps]
            use.prompt_tokens = sum(tokens for _, tokens in parts) if texts else 0
        return pb.Embeddings(
            vectors=b"".join(vectors.astype("<f4").tobytes() for vectors, _ in parts if texts),
            dimensions=parts[0][0].shape[1],
            tokens=use.prompt_tokens,
            model=pb.ModelIdentity(name=use.manifest.name, revision=use.manifest.revision),
        )

    def Rerank(self, request: pb.PassagesRequest, context: object) -> pb.Relevance:
        query, *passages = _limited([request.query, *request.passages])
        with self._dispatch.use("reranking", request.routing) as use:
            scores = [score for part in _steps(passages) for score in use.run("rerank", query, part)]
        return pb.Relevance(scores=scores, model=use.identity)

    def FindSpans(self, request: pb.PassagesRequest, context: object) -> pb.AnswerSpans:
        query, *passages = _limited([request.query, *request.passages])
        with self._dispatch.use("reading", request.routing) as use:
            found = [span for part in _steps(passages) for span in use.run("find", query, part)]
        spans = [pb.AnswerSpans.Span(start=start, end=end, margin=margin) for start, end, margin in found]
        return pb.AnswerSpans(spans=spans, model=use.identity)

    def Transcribe(self, request: pb.TranscribeRequest, context: object) -> pb.Transcript:
        with self._dispatch.use("speech", request.routing) as use:
            text, seconds = use.run("transcribe", request.audio, request.hint, request.language)
        return pb.Transcript(text=text, seconds=seconds, model=use.identity)


def _steps(texts: list[str], size: int = _PASSAGES_A_STEP) -> list[list[str]]:
    return [texts[start : start + size] for start in range(0, len(texts), size)]


def _limited(texts: Sequence[str]) -> list[str]:
    if len(texts) > _MOST_TEXTS or sum(map(len, texts)) > _MOST_CHARACTERS:
        raise OverLimit(
            "TOO_MUCH_TEXT",
            f"A call takes at most {_MOST_TEXTS} texts, and {_MOST_CHARACTERS} characters in all.",
            "Send them in several calls.",
        )
    return list(texts)
