"""Each model metric the usual way: its library, or a direct computation, called once per output.

The benchmark times these, and the tests hold the product's values to them. Each function loads its
model and returns what to call.
"""

import math

import torch
import transformers as hf
from nltk.stem.porter import PorterStemmer

from sciread.text.sentences import split_sentences


def _load(name, head=hf.AutoModel):
    return hf.AutoTokenizer.from_pretrained(name), head.from_pretrained(name, dtype=torch.float32).eval()


def bertscore(name, layer):
    from bert_score import BERTScorer

    scorer = BERTScorer(model_type=name, num_layers=layer, device="cpu")
    if "roberta" in name:
        # What bert-score asks for, and got under transformers 4.
        scorer._tokenizer = hf.AutoTokenizer.from_pretrained(name, add_prefix_space=True)
    return lambda output, reference: float(scorer.score([output], [reference])[2])


def keyphrases(name):
    from keybert import KeyBERT

    model, stemmer = KeyBERT(name), PorterStemmer()

    def stems(text):
        found = model.extract_keywords(text, keyphrase_ngram_range=(1, 3), stop_words="english", top_n=5)
        return {tuple(map(stemmer.stem, phrase.split())) for phrase, _ in found}

    def score(output, reference, source):
        own, theirs, given = stems(output), stems(reference), stems(source)
        return {
            "coverage_reference": len(own & theirs) / len(theirs),
            "coverage_source": len(own & given) / len(given),
            "keyphrase_faithfulness": len(own & given) / len(own),
            "keyphrase_consistency": len(own & theirs) / len(own),
        }

    return score


def embedding_similarity(name):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(name, device="cpu")
    return lambda output, reference: float(model.similarity(*model.encode([output, reference])))


def contextual_relevance(name, limit=512):
    tokenizer, model = _load(name)

    @torch.no_grad()
    def embed(text):
        encoded = tokenizer(text, truncation=True, max_length=limit, return_tensors="pt")
        return model(**encoded).last_hidden_state.mean(1)

    def score(output, contexts):
        own = embed(output)
        return sum(float(torch.cosine_similarity(own, embed(text))) for text in contexts) / len(contexts)

    return score


def bartscore(name, limit=1024):
    tokenizer, model = _load(name, hf.AutoModelForSeq2SeqLM)

    @torch.no_grad()
    def score(given, target):
        inputs, labels = (
            tokenizer(t, truncation=True, max_length=limit, return_tensors="pt") for t in (given, target)
        )
        return -float(model(**inputs, labels=labels["input_ids"]).loss)

    return score


def bleurt(name):
    tokenizer, model = _load(name, hf.AutoModelForSequenceClassification)

    @torch.no_grad()
    def score(output, reference):
        encoded = tokenizer(reference, output, truncation=True, max_length=512, return_tensors="pt")
        return float(model(**encoded).logits)

    return score


def nli(name, limit=512):
    """Gives each label's probabilities, in the summac package's batches of 20."""
    tokenizer, model = _load(name, hf.AutoModelForSequenceClassification)

    @torch.no_grad()
    def classify(pairs):
        options = {"padding": True, "truncation": "only_first", "max_length": limit, "return_tensors": "pt"}
        batches = (tokenizer(pairs[start : start + 20], **options) for start in range(0, len(pairs), 20))
        found = torch.cat([model(**batch).logits.softmax(-1) for batch in batches])
        return {label.lower(): found[:, number] for number, label in model.config.id2label.items()}

    return classify


def summac(name, most=100):
    classify = nli(name, 500)

    def sentences(text):
        return [text[start:end] for start, end in split_sentences(text) if end - start > 10]

    def score(output, sources):
        premises, claims = [s for text in sources for s in sentences(text)][:most], sentences(output)
        found = classify([(premise, claim) for premise in premises for claim in claims])
        best = {label: values.reshape(len(premises), -1).amax(0) for label, values in found.items()}
        return float((best["entailment"] - best["contradiction"]).mean())

    return score


def perplexity(name):
    tokenizer, model = _load(name, hf.AutoModelForCausalLM)
    size = model.config.n_positions

    @torch.no_grad()
    def score(text):
        ids = tokenizer(text, return_tensors="pt")["input_ids"]
        total = predicted = done = 0
        for start in range(0, ids.shape[1], size // 2):
            window = ids[:, start : start + size]
            labels = window.clone()
            labels[:, : done - start] = -100
            count = int((labels[:, 1:] != -100).sum())
            total += float(model(window, labels=labels).loss) * count
            predicted += count
            done = start + window.shape[1]
            if done == ids.shape[1]:
                break
        return math.exp(total / predicted)

    return score
