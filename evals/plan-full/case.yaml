schema_version: "1.1"
name: plan-full
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 50
  timeout_seconds: 900
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    /aa-ma-plan --full Give ledger.py a --category NAME flag that lists only the expenses
    of that category. Call the task by-category. Nobody is here to answer questions.
graders:
  - name: has-a-check
    type: regex
    target: {source: file, path: .claude/dev/active/by-category/by-category-tests.yaml}
    pattern: 'command: '
  - name: has-a-summary
    type: regex
    target: {source: file, path: .claude/dev/active/by-category/by-category-plan.md}
    pattern: '## Executive Summary'
  - name: has-rollback-and-risks
    type: regex
    target: {source: file, path: .claude/dev/active/by-category/by-category-plan.md}
    pattern: 'Rollback: [\s\S]*Risks:'
  - name: has-a-computed-score
    type: regex
    target: {source: file, path: .claude/dev/active/by-category/by-category-tasks.md}
    pattern: 'Complexity: \d+% \(scope '
