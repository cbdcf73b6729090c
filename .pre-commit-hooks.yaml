# All of them always run: a commit that only deletes a linked test changes no lesson file.
- id: lessons-index
  name: lessons index
  description: Bring the index, the rules and the test map up to date.
  entry: lessons index --no-commit
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: lessons-check
  name: lessons check
  description: Validate the lessons, the index, and the code and tests that they link.
  entry: lessons check
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

# Git runs no commit hook for `git revert`, so this one judges a push as well.
- id: lessons-guard
  name: lessons guard
  description: Stop a change that brings a known bug back, or deletes or skips its test.
  entry: lessons guard
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0

- id: lessons-verify
  name: lessons verify
  description: Prove that each lesson's test still fails when its fix is taken out.
  entry: lessons verify
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-push, manual]
  minimum_pre_commit_version: 3.2.0
