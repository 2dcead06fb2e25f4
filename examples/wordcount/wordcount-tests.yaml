# Checks for wordcount, run from the project's root by `aa-ma done`, `close` and `check`.
# Under `milestone_N` or `step_N.M`, each has a name and a command, and may have:
# expected, expected_pattern, exit_code, timeout (seconds), covers (numbers of criteria),
# cwd, report (the JUnit XML that it writes), once (true: never run again for later work).

milestone_1:
- name: counts the sample
  command: python3 wordcount.py sample.txt
  expected: '4'
  covers:
  - 1

milestone_2:
- name: usage names the command
  command: grep -c "wordcount.py FILE" USAGE.md
  expected_pattern: ^[1-9]
  covers:
  - 1
