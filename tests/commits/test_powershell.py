"""Commits through Claude Code's PowerShell tool."""

import pytest

from tests.commits.conftest import SIGNATURE

UNSIGNED = [
    "git commit -m x",
    'git add .; git commit -m "It`"s ""x"""',
    "git add . && Git commit -m 'it''s' 2>&1 | Out-Null",
    "git commit -m @'\nSubject\n\nBody with ' and \" and $x\n'@",
    'git commit -m "x\\n\\n[ad-hoc]"',
    "git commit -m 'x`n`n[ad-hoc]'",
    "git commit `\r\n  -m x # -m '[ad-hoc]'",
    "$Message = 'x'; git commit -m $message",
    "$out = git commit -m x",
    "& git commit -m x 2>$null",
    "git add .; if ($?) { git commit -m x } else { exit 1 }",
    "try { git commit -m x } catch { Write-Error $_ }",
    "'x' | git commit -F -",
    "Set-Location -Path src; git commit -m x",
    "Push-Location ../other; Pop-Location; git commit -m x",
    "git commit -m 'C:\\temp\\'",
]
ALLOWED = [
    f"git commit -m x -m '{SIGNATURE}'",
    f'git commit -m "x`n`n{SIGNATURE}"',
    f"git commit -m @'\r\nx\r\n\r\n{SIGNATURE}\r\n'@",
    '$tag = "[ad-hoc]"\ngit commit -m @"\nx\n\n$tag\n"@',
    "$m = 'x'; $m += \"`n`n[ad-hoc]\"; git commit -m $m",
    "$m = \"x`n`n[ad\" + '-hoc]'; git commit -m $m",
    '$m = " x`n`n[ad-hoc]"; git commit -m $m.Trim()',
    "git commit -m (\"x`n`n\" + '[ad-hoc]')",
    "git commit -m \"x`n`n$('[ad-hoc]')\"",
    "@'\nx\n\n[ad-hoc]\n'@ | git commit -F -",
    'Set-Content -Path a.txt -Value "x`n`n[ad-hoc]"; git commit -F a.txt',
    "Set-Location ../other; git commit -m x",
    "Write-Host 'git commit -m x' <# git commit -m x #>",
    "$env:AA_MA_HOOKS_DISABLE = 1; git commit -m x",
]


def call(project, event, command):
    answer = project.hook(event, tool_name="PowerShell", tool_input={"command": command})
    assert "systemMessage" not in answer, answer
    return answer.get("hookSpecificOutput", {})


@pytest.mark.parametrize("command", UNSIGNED + ALLOWED)
def test_the_guard_reads_powershell(project, command):
    decision = call(project, "PreToolUse", command).get("permissionDecision")
    assert decision == ("deny" if command in UNSIGNED else None)


def test_a_message_that_was_not_known_is_reviewed_afterwards(project):
    command = "git commit -m (Get-Date)"
    assert call(project, "PreToolUse", command) == {}
    project.git("commit", "-m", "Monday")
    assert "is unsigned" in call(project, "PostToolUse", command)["additionalContext"]
