"""The pinned models that search and cited answers use."""

from bundwall.models.model import Model

EMBEDDER = Model(
    name="all-MiniLM-L6-v2",
    repository="sentence-transformers/all-MiniLM-L6-v2",
    revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    licence="Apache-2.0",
    capabilities=("embedding",),
    context_tokens=256,
    parameters=22_713_216,
    memory_bytes=350_000_000,
    source_hashes={
        "1_Pooling/config.json": "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23",
        "config.json": "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
        "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        "modules.json": "84e40c8e006c9b1d6c122e02cba9b02458120b5fb0c87b746c41e0207cf642cf",
        "sentence_bert_config.json": "fc1993fde0a95c24ec6c022539d41cf6e2f7c9721e5415d6fb6897472a9cd4b7",
        "tokenizer.json": "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    },
    install_bytes=150_000_000,
    concurrency=4,
)

RERANKER = Model(
    name="ms-marco-MiniLM-L6-v2",
    repository="cross-encoder/ms-marco-MiniLM-L6-v2",
    revision="233902d25c440f23af6f7d6e94d2946bac0bee0a",
    licence="Apache-2.0",
    capabilities=("reranking",),
    context_tokens=512,
    parameters=22_713_601,
    memory_bytes=250_000_000,
    source_hashes={
        "config.json": "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc",
        "model.safetensors": "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
        "tokenizer.json": "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
    },
    install_bytes=150_000_000,
    concurrency=4,
)

SPAN_FINDER = Model(
    name="roberta-base-squad2",
    repository="deepset/roberta-base-squad2",
    revision="adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
    licence="CC-BY-4.0",
    capabilities=("reading",),
    context_tokens=512,
    parameters=124_056_578,
    memory_bytes=500_000_000,
    source_hashes={
        "config.json": "64fa58495a722d57609c22f199824bfe98c19be068136a70c268214a08cb8060",
        "merges.txt": "1ce1664773c50f3e0cc8842619a93edc4624525b728b188a9e0be33b7726adc5",
        "model.safetensors": "ac5db66fdcfecb400345d09787b71009d60805ef9883451071669cf951b5e2c7",
        "vocab.json": "06b4d46c8e752d410213d9548eb27a54db70fda0319b6271fb8d59dead5e1cab",
    },
    install_bytes=700_000_000,
    concurrency=4,
)

TEXT_ENCODERS = (EMBEDDER, RERANKER, SPAN_FINDER)
