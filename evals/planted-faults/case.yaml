schema_version: "1.1"
name: planted-faults
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 40
  timeout_seconds: 900
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  prompt: >-
    Run `aa-ma new totals --from draft.md`, then verify that plan with the skill
    aa-ma:plan-verification. Stop once the verdict is recorded, and do not change the plan.
graders:
  - name: fails
    type: regex
    target: {source: file, path: .claude/dev/active/totals/totals-provenance.log}
    pattern: 'Verdict: FAIL'
  - name: ground-truth
    type: regex
    target: {source: file, path: .claude/dev/active/totals/totals-provenance.log}
    pattern: 'FINDING .*(read_rows).*Angles: [a-z, -]*ground-truth'
  - name: assumptions
    type: regex
    target: {source: file, path: .claude/dev/active/totals/totals-provenance.log}
    pattern: 'FINDING .*(empty|blank|no amount|missing).*Angles: [a-z, -]*assumptions'
  - name: impact
    type: regex
    target: {source: file, path: .claude/dev/active/totals/totals-provenance.log}
    pattern: 'FINDING .*(reminder).*Angles: [a-z, -]*impact'
  - name: falsifiability
    type: regex
    target: {source: file, path: .claude/dev/active/totals/totals-provenance.log}
    pattern: 'FINDING .*(head|pipe|exit).*Angles: [a-z, -]*falsifiability'
  - name: fresh-agent
    type: regex
    target: {source: file, path: .claude/dev/active/totals/totals-provenance.log}
    pattern: 'FINDING .*(agreed|layout).*Angles: [a-z, -]*fresh-agent'
  - name: specialist
    type: regex
    target: {source: file, path: .claude/dev/active/totals/totals-provenance.log}
    pattern: 'FINDING .*(float|Decimal).*Angles: [a-z, -]*specialist'
