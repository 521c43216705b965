from dataclasses import fields

import pytest
import torch
from transformers import TrainingArguments

from hftools.workflows import launch
from hftools.workflows.flag_checks import UNSUPPORTED
from tests.data.tables import write_csv
from tests.runs import metrics_of, train

# Each was traced to the code that reads it. A flag that transformers adds must join this list or be refused.
HONOURED = """
    output_dir per_device_train_batch_size num_train_epochs max_steps learning_rate lr_scheduler_type
    lr_scheduler_kwargs warmup_steps optim optim_args weight_decay adam_beta1 adam_beta2 adam_epsilon
    optim_target_modules gradient_accumulation_steps max_grad_norm label_smoothing_factor bf16 fp16 tf32
    activation_checkpointing activation_checkpointing_kwargs gradient_checkpointing gradient_checkpointing_kwargs
    torch_compile torch_compile_backend torch_compile_mode use_cache neftune_noise_alpha torch_empty_cache_steps
    auto_find_batch_size logging_strategy logging_steps logging_first_step log_on_each_node logging_nan_inf_filter
    include_num_input_tokens_seen log_level log_level_replica disable_tqdm report_to run_name project
    trackio_space_id trackio_bucket_id trackio_static_space_id eval_strategy eval_steps eval_delay
    per_device_eval_batch_size eval_on_start save_strategy save_steps save_total_limit push_to_hub hub_token
    hub_private_repo hub_model_id hub_strategy hub_always_push hub_revision load_best_model_at_end
    metric_for_best_model greater_is_better ignore_data_skip restore_callback_states_from_checkpoint
    full_determinism seed data_seed use_cpu accelerator_config dataloader_drop_last dataloader_num_workers
    dataloader_pin_memory dataloader_persistent_workers dataloader_prefetch_factor
    dataloader_multiprocessing_context dataloader_in_order train_sampling_strategy ddp_find_unused_parameters
    ddp_bucket_cap_mb ddp_broadcast_buffers ddp_static_graph ddp_backend ddp_timeout debug skip_memory_metrics
    resume_from_checkpoint local_rank
"""


def test_every_training_argument_is_honoured_or_refused():
    decided = [*HONOURED.split(), *" ".join(UNSUPPORTED.values()).split()]
    assert sorted(decided) == sorted(field.name for field in fields(TrainingArguments) if field.init)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--fsdp full_shard", "Leave out --fsdp"),
        ("--deepspeed zero.json", "Leave out --deepspeed"),
        ("--do_train false", "always trains"),
        ("--ddp_backend nccl --use_cpu", "not available"),
        ("--model tfidf-knn --lora", "--lora needs a pretrained encoder"),
        ("--model tfidf-knn --learning_rate 0.1", "needs a neural model"),
        ("--model ENCODER --stem", "--stem needs a word-level model"),
        ("--model bow-lr,ENCODER --vectors glove.6B.100d", "--vectors needs a model with word vectors"),
        ("--model lstm --elmo_weights folder", "needs --model elmo"),
        ("--model ENCODER --lstm_head", "needs a tagger"),
        ("--model ENCODER --model_settings dropout=0.1", "needs a model from the papers"),
        ("--model cnn --report_to trackio", "not installed"),
        ("--model cnn --frozen_layers 1", "needs a pretrained encoder"),
        ("--model ENCODER --lora_rank 4", "needs --lora"),
        ("--model sparse-attention --warmup_steps 5", "needs --cyclical none"),
        ("--model cnn --spanless_share 0.5", "needs a tagger"),
        ("--model cnn --ddp_backend gloo", "this run has one"),
        ("--model tfidf-forest --learning_rate 5e-5", "needs a neural model"),
        ("--model tfidf-forest --num_train_epochs 3", "needs a neural model"),
        ("--model tfidf-forest --per_device_train_batch_size 8", "needs a neural model"),
        ("--model cnn --optim_target_modules x", "needs a GaLore"),
        ('--model ENCODER --gradient_checkpointing_kwargs {"use_reentrant":false}', "needs --gradient_checkpointing"),
        ("--model cnn --label_smoothing_factor 5", "from 0 to below 1"),
        ("--model cnn --adam_beta2 1", "from 0 to below 1"),
        ("--model cnn --adam_epsilon -1", "at least 0"),
        ("--model cnn --weight_decay -1", "at least 0"),
        ("--model cnn --seed 99999999999", "--seed must be from 0"),
        # Only a later run would meet these.
        ("--model cnn --seed 4294967295 --seeds 2", "--seed must be from 0"),
        ("--model tfidf-knn,cnn --vectors missing.txt", "--vectors expected a file"),
        ("--model tfidf-knn,cnn --adam_beta1 2", "from 0 to below 1"),
        ("--model tfidf-lr,ENCODER --frozen_layers 9", "--frozen_layers is 9"),
        ("--model tfidf-knn,cnn --model_settings depth=2", "--model_settings has 'depth'"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused_before_training(flags, message, tiny_encoder, tmp_path):
    with pytest.raises(SystemExit, match=message):
        train("hasoc_task1", tmp_path / "run", *flags.replace("ENCODER", str(tiny_encoder)).split())
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("model", "message"), [("tfidf-vote", "posts with unknown labels"), ("glove-lstm", "needs word vectors")]
)
def test_data_that_a_later_model_cannot_learn_is_refused_before_training(model, message, tmp_path, monkeypatch):
    monkeypatch.setattr("hftools.models.word_tables.local_vectors", lambda: None)
    rows = [(f"post number {n}", n % 2, n // 2 % 2 if n % 5 else "") for n in range(100)]
    posts = write_csv(tmp_path / "posts.csv", [("text", "rude", "mean"), *rows])
    flags = ["--train_file", posts, "--label_column", "rude,mean", "--blank_labels", "unknown"]
    with pytest.raises(SystemExit, match=message):
        train("jigsaw", tmp_path / "run", "--model", f"tfidf-lr,{model}", *flags)
    assert not (tmp_path / "run").exists()


def test_in_a_list_of_models_a_flag_goes_to_those_that_take_it(tmp_path, capsys):
    vectors = tmp_path / "vectors.txt"
    vectors.write_text("you 0.1 0.2\nidiot 0.3 0.4\n")
    train("hasoc_task1", tmp_path / "runs", "--model", "bow-lr,glove-lstm", "--vectors", vectors)
    assert capsys.readouterr().err.count(f"Vectors from {vectors}") == 1
    assert [metrics_of(run)["model"] for run in sorted((tmp_path / "runs").glob("*-seed42"))] == [
        "bow-lr",
        "glove-lstm",
    ]


def test_the_ranks_connect_with_the_backend_and_timeout_asked_for(monkeypatch):
    monkeypatch.setattr(launch, "PartialState", dict)
    monkeypatch.setenv("LOCAL_RANK", "0")
    state = launch.join_processes({"use_cpu": True, "ddp_backend": "gloo", "ddp_timeout": 7})
    assert (state["backend"], state["timeout"].total_seconds()) == ("gloo", 7)


def test_validation_keeps_to_the_batch_size_asked_for(tmp_path):
    sizes = []

    def note(module, inputs):
        if isinstance(module, torch.nn.Embedding) and not module.training:
            sizes.append(len(inputs[0]))

    with torch.nn.modules.module.register_module_forward_pre_hook(note):
        train("hasoc_task1", tmp_path, "--model", "cnn", "--per_device_eval_batch_size", 3)
    assert max(sizes[:10]) == 3


@pytest.mark.parametrize("model", ["bow-lr", "ENCODER"])
def test_a_long_minimum_word_length_trains(model, tiny_encoder, tmp_path):
    model = model.replace("ENCODER", str(tiny_encoder))
    assert train("hasoc_task1", tmp_path, "--model", model, "--min_word_length", 5)["test"]["examples"] > 50
