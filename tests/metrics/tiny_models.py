"""Folders with tiny, untrained models of the architectures whose real weights are too large to test with."""

import io
import json

from sciread.models.embedder import MINILM

ROBERTA = "FacebookAI/roberta-base"
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
# Wide enough that the outputs depend clearly on the inputs.
SIZES["initializer_range"] = 0.2


def save(folder, head, tokenizer=ROBERTA, **settings):
    import torch
    import transformers as hf

    torch.manual_seed(0)
    words = hf.AutoTokenizer.from_pretrained(tokenizer, model_max_length=int(1e30))
    model = getattr(hf, head)
    model(model.config_class(vocab_size=len(words), **settings)).save_pretrained(folder)
    words.save_pretrained(folder)
    return str(folder)


def longformer(folder):
    return save(folder, "LongformerModel", **SIZES, max_position_embeddings=4098, attention_window=64)


def bart(folder):
    sides = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in
             (("layers", 2), ("attention_heads", 2), ("ffn_dim", 64))}  # fmt: skip
    return save(folder, "BartForConditionalGeneration", d_model=32, init_std=0.2, **sides)


def gpt2(folder):
    return save(
        folder,
        "GPT2LMHeadModel",
        "distilbert/distilgpt2",
        n_embd=32,
        n_layer=2,
        n_head=2,
        initializer_range=0.2,
    )


def scibert(folder):
    """Like SciBERT, its tokenizer declares no limit."""
    return save(folder, "BertModel", MINILM, **SIZES)


def deberta(folder, labels):
    return save(
        folder,
        "DebertaForSequenceClassification",
        **SIZES,
        pooler_hidden_size=32,
        id2label=dict(enumerate(labels)),
    )


def bleurt20(folder, text):
    """Files laid out as bleurt-pytorch saves them. Returns the same model as RemBERT, and its tokenizer."""
    import sentencepiece
    import torch
    import transformers as hf

    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text.split(".")),
        model_writer=pieces,
        vocab_size=80,
        hard_vocab_limit=False,
        control_symbols=["[CLS]", "[SEP]"],
        minloglevel=2,
    )
    (folder / "spm.model").write_bytes(pieces.getvalue())
    settings = {**SIZES, "vocab_size": 80, "id2label": {0: "LABEL_0"}}
    (folder / "config.json").write_text(
        json.dumps({**settings, "model_type": "bleurt", "embedding_size": 16})
    )
    torch.manual_seed(0)
    model = hf.RemBertForSequenceClassification(hf.RemBertConfig(**settings, input_embedding_size=16)).eval()
    weights = {
        name.replace("rembert.", "bleurt.").replace(
            "embedding_hidden_mapping_in", "embedding_projection"
        ): tensor
        for name, tensor in model.state_dict().items()
    }
    torch.save(weights, folder / "pytorch_model.bin")
    return model, sentencepiece.SentencePieceProcessor(model_proto=pieces.getvalue())
