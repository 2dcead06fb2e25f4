"""Claude Code's hooks. `dispatch` lists the handlers: modules with `handle(event)`."""
