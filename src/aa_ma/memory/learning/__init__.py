"""Work that needs a language model: the model proposes, and this code validates and applies."""
