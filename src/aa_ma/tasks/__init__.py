"""The five files of a task: model, read, edit in place, create."""
