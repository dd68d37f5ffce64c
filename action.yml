name: donegate
description: Pass a pull request only if its checks are green and an independent advisor approves it
branding:
  icon: check-circle
  color: green

inputs:
  version:
    description: The release to install. By default, the action's own version.
    default: ""
  sha256:
    description: The checksum of this runner's archive. By default, the one in the release's SHA256SUMS.
    default: ""
  releases:
    description: A URL that holds a folder vVERSION for each release. By default, the releases of the action's repository.
    default: ""
  review:
    description: With false, the action only installs donegate.
    default: "true"

runs:
  using: composite
  steps:
    - name: Install
      shell: bash
      env:
        GATE_VERSION: ${{ inputs.version }}
        GATE_SHA256: ${{ inputs.sha256 }}
        GATE_RELEASES: ${{ inputs.releases }}
        GATE_REPOSITORY: ${{ github.action_repository }}
      run: bash "$GITHUB_ACTION_PATH/packaging/action/install.sh"

    # A label's run does not queue behind other runs, where a newer one would cancel it. So an older run may save its
    # store later, without the decision. Each store's key names the decision that it follows, and such a store is passed over.
    - name: Find the last decision
      id: decision
      if: inputs.review != 'false' && github.event_name == 'pull_request'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/donegate
        key: donegate-${{ github.event.number }}-decision-
        restore-keys: donegate-${{ github.event.number }}-decision-
        lookup-only: true
    - name: Restore the store
      if: inputs.review != 'false' && github.event_name == 'pull_request'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/donegate
        key: donegate-${{ github.event.number }}-after-${{ steps.decision.outputs.cache-matched-key }}
        restore-keys: |
          donegate-${{ github.event.number }}-after-${{ steps.decision.outputs.cache-matched-key }}
          donegate-${{ github.event.number }}-decision-

    - name: Decide
      id: decide
      if: inputs.review != 'false' && github.event.action == 'labeled' && (github.event.label.name == 'donegate:accept' || github.event.label.name == 'donegate:resolve')
      shell: bash
      env:
        GATE_EVENT: ${{ github.event_name }}
        GATE_TARGET: ${{ github.base_ref }}
        GATE_GOAL: |
          ${{ github.event.pull_request.title }}

          ${{ github.event.pull_request.body }}
        GATE_LABEL: ${{ github.event.label.name }}
        GATE_SENDER: ${{ github.event.sender.login }}
        GATE_KEY: donegate-${{ github.event.number }}-decision-${{ github.run_id }}-${{ github.run_attempt }}-
      run: |
        bash "$GITHUB_ACTION_PATH/packaging/action/gate.sh" decide
        echo "key=$GATE_KEY" >> "$GITHUB_OUTPUT"
    - name: Save the decision
      if: steps.decide.outputs.key != ''
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/donegate
        key: ${{ steps.decide.outputs.key }}

    - name: Review
      id: review
      if: inputs.review != 'false'
      shell: bash
      env:
        GATE_EVENT: ${{ github.event_name }}
        GATE_TARGET: ${{ github.base_ref }}
        GATE_GOAL: |
          ${{ github.event.pull_request.title }}

          ${{ github.event.pull_request.body }}
      run: bash "$GITHUB_ACTION_PATH/packaging/action/gate.sh" review
    # A rejection is saved too, or running the job again would be a second roll.
    - name: Save the store
      if: always() && steps.review.outcome != 'skipped' && github.event_name == 'pull_request'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/donegate
        key: donegate-${{ github.event.number }}-after-${{ steps.decide.outputs.key || steps.decision.outputs.cache-matched-key }}${{ github.run_id }}-${{ github.run_attempt }}
