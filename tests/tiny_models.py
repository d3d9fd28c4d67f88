"""Tiny models with random weights, saved as folders that load like any checkpoint.

`english` and `chinese` need neither the network nor the shared data. Torch is imported only when one is built.
"""

import json

from tests import texts

END = "<|endoftext|>"


def english(folder, seed=0):
    """A GPT-2 whose tokens are mostly the words of the made-up articles."""
    return save(folder, byte_level_tokenizer("en"), "gpt2", seed)


def chinese(folder, seed=0):
    """A Qwen2 with tokens of several characters, of one, and of part of one."""
    return save(folder, byte_level_tokenizer("zh"), "qwen2", seed)


def for_language(language, folder, seed=0):
    return {"en": english, "zh": chinese}[language](folder, seed)


def byte_level_tokenizer(language):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
    from transformers import PreTrainedTokenizerFast

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=400, special_tokens=[END], initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator([article.text for article in texts.made_up(language, 5)], trainer)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token=END)


def real_tokenizer(name):
    """`qwen2.5` or `bert-chinese`; the test is skipped without the shared data."""
    import transformers

    folder = texts.shared(f"data/tokenizers/{name}")
    kind = json.loads((folder / "tokenizer_config.json").read_text())["tokenizer_class"]
    return getattr(transformers, kind).from_pretrained(folder)


def save(folder, tokenizer, architecture, seed=0, **changes):
    """Keywords change the configuration. Weights are large enough for the context to matter."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 1024}
    if architecture != "gpt2":
        sizes |= {"intermediate_size": 64, "num_key_value_heads": 2}
    tokens = {"vocab_size": len(tokenizer), "bos_token_id": None, "eos_token_id": tokenizer.eos_token_id}
    config = AutoConfig.for_model(architecture, **sizes | tokens | {"initializer_range": 0.2} | changes)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
