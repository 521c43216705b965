"""Normalizer, word vocabulary, word vectors and tag alignment."""
