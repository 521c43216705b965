"""Tables in and out. Nothing here knows of hate speech."""
