"""The hooks, in Claude Code's protocol. `payload` reads the input and picks the handlers."""
