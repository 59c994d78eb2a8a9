"""How large a poll is needed: the study of Brunello and Nakano (2015)."""
