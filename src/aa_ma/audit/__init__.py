"""Checks after the fact, for CI: approvals, evidence, commit signatures, logs."""
