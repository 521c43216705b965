"""Arguments, the Trainer subclass, schedules and LoRA."""
