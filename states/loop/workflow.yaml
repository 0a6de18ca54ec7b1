name: loop
description: Works through a Markdown task list, with a fresh conversation for each task, until the tests pass.
input:
  mode: required
  label: Task list
  description: A Markdown file with a `- [ ]` line for each task. Give the test command as the variable `test`.
requires_human_input: true
