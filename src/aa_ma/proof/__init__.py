"""Whether work is really done: checks, evidence, gates, approvals and the audit."""
