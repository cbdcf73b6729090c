name: failure-lessons
description: Validate Failure-lessons/, and prove that its regression tests still catch their bugs.

inputs:
  working-directory:
    description: The project's folder.
    default: .
  python:
    description: The interpreter that runs the project's tests. By default it is found as usual.
    default: ""
  changed-only:
    description: On a pull request, verify only the lessons that it can affect.
    default: "true"
  strict:
    description: Ignore the baseline, and fail on unlinked lessons and on proofs only at the fix.
    default: "false"
  shard:
    description: I/N, to spread a large base over a matrix.
    default: 1/1

runs:
  using: composite
  steps:
    - name: Install failure-lessons
      shell: bash
      # In an environment of its own, so that the project's packages stay as they are.
      run: |
        python3 -m venv "$RUNNER_TEMP/failure-lessons"
        "$RUNNER_TEMP/failure-lessons/bin/pip" install --quiet "$GITHUB_ACTION_PATH"

    - name: Check and verify the lessons
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ inputs.python }}
        CHANGED_ONLY: ${{ inputs.changed-only }}
        STRICT: ${{ inputs.strict }}
        SHARD: ${{ inputs.shard }}
        BASE: ${{ github.event.pull_request.base.sha }}
      run: |
        lessons="$RUNNER_TEMP/failure-lessons/bin/lessons"
        both=(--format github)
        verify=(--shard "$SHARD")
        if [ "$STRICT" = true ]; then both+=(--strict); fi
        if [ -n "$PYTHON" ]; then verify+=(--python "$PYTHON"); fi
        # A shallow checkout lacks the base commit; then every lesson is verified.
        if [ "$CHANGED_ONLY" = true ] && git cat-file -e "$BASE^{commit}" 2>/dev/null; then
          verify+=(--changed-since "$BASE")
        fi
        status=0
        "$lessons" check "${both[@]}" || status=$?
        "$lessons" verify "${both[@]}" "${verify[@]}" || status=$?
        exit "$status"
