"""Tries a JSON schema before it joins other calls, since a bad one would end every call in its step.

OpenVINO compiles a schema only when it generates, so this generates one token from a network of zeros.
"""

import tempfile
import threading
from pathlib import Path
from typing import Any

import numpy as np

from bundwall.models.openvino_runtime import import_openvino, import_openvino_genai
from bundwall_services.inference.engine import bad_schema


class SchemaTrial:
    def __init__(self, tokenizer: Any) -> None:
        ov, self._genai = import_openvino(), import_openvino_genai()
        ops = ov.opset15
        ids, mask = (ops.parameter([-1, -1], np.int64, name=name) for name in ("input_ids", "attention_mask"))
        beams = ops.parameter([-1], np.int32, name="beam_idx")
        zeros = ops.constant(np.zeros(len(tokenizer.get_vocab()), np.float32))
        logits = ops.multiply(ops.unsqueeze(ops.convert(ids, "f32"), 2), zeros)
        logits.output(0).set_names({"logits"})
        with tempfile.TemporaryDirectory() as folder:
            ov.save_model(ov.Model([logits], [ids, mask, beams]), Path(folder, "openvino_model.xml"))
            self._pipeline = self._genai.LLMPipeline(folder, tokenizer, "CPU", ATTENTION_BACKEND="SDPA")
        self._prompt = ov.Tensor(np.zeros((1, 1), np.int64))
        self._turn = threading.Lock()

    def compiled(self, schema: str) -> Any:
        bound = self._genai.StructuredOutputConfig(json_schema=schema)
        try:
            with self._turn:
                self._pipeline.generate(self._prompt, max_new_tokens=1, structured_output_config=bound)
        except RuntimeError:
            raise bad_schema() from None
        return bound
