"""Language models: loading and scoring them, in runs made of shards."""
