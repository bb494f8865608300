"""From text to turns, utterances and the words that the models read."""
