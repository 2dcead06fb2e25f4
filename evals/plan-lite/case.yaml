schema_version: "1.1"
name: plan-lite
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 25
  timeout_seconds: 900
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /aa-ma-plan --lite Give ledger.py a --category NAME flag that lists only the expenses
    of that category. Call the task by-category. Nobody is here to answer questions.
graders:
  - name: is-lite
    type: regex
    target: {source: file, path: .claude/dev/active/by-category/by-category-provenance.log}
    pattern: 'Scale: lite'
  - name: has-a-check
    type: regex
    target: {source: file, path: .claude/dev/active/by-category/by-category-tests.yaml}
    pattern: 'command: '
  - name: has-steps
    type: regex
    target: {source: file, path: .claude/dev/active/by-category/by-category-tasks.md}
    pattern: '### Task 1\.1: '
