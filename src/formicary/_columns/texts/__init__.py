"""What the kind `text` rests on: cleaning, languages, keywords and embedders."""
