"""Extra training posts: word edits, disguises, identity examples and joined posts."""
