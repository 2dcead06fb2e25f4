"""The commit guard. `guard` judges a shell command beforehand, and `review` what it committed."""
