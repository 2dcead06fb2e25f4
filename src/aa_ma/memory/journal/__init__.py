"""Raw captures that wait to be consolidated into notes."""
