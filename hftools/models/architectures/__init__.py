"""The files that travel to the Hub. They import only torch, transformers and each other."""
