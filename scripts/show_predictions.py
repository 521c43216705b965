"""Score a few posts with the stock pipeline. Nothing here imports hftools."""

import sys

from transformers import logging, pipeline

POSTS = [
    "@sam you are a pathetic idiot &amp; everyone knows it",
    "What a brilliant goal, I could watch it all day 😍",
    "Shut up, you useless cl0wn",
    "Our Muslim neighbours brought round some cake https://example.com/cake",
]

logging.disable_progress_bar()
classify = pipeline("text-classification", model=sys.argv[1])
for post, answer in zip(POSTS, classify(POSTS), strict=True):
    print(f"{answer['label']}  {answer['score']:.2f}  {post}")
