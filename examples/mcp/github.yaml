# For github/github-mcp-server. Change `owner` and `repo` to a repository that outsiders cannot read: after taint the
# agent can post there without asking, and a post can hold anything that it has read. Tools not named here are hidden.
version: 1
tools:
  get_me: { effect: read, output: trusted }

  # Strangers write issues, comments, code and logs, and the token may reach private repositories.
  "get_*": &reading { effect: read, private: true }
  "list_*": *reading
  "search_*": *reading
  actions_get: *reading
  actions_list: *reading
  issue_read: *reading
  issue_dependency_read: *reading
  pull_request_read: *reading
  projects_get: *reading
  projects_list: *reading

  add_issue_comment:
    effect: write
    summary: Comment in {owner} {repo}
    rateLimit: &posts { calls: 20, seconds: 600 }
    whenTainted:
      allowIf:
        <<: &ours
          owner: { type: string, enum: [example-org] }
          repo: { type: string, enum: [example-repo] }
        issue_number: any
        body: text
  create_issue:
    effect: write
    rateLimit: *posts
    whenTainted: { allowIf: { <<: *ours, title: text, body: text } }
  # Changing or closing an issue takes `issue_number`, which is not listed, and so asks.
  issue_write:
    effect: write
    rateLimit: *posts
    whenTainted:
      { allowIf: { <<: *ours, method: { type: string, pattern: create }, title: text, body: text, labels: text } }

  # The agent works on branches of its own, and a person merges them.
  create_branch:
    effect: write
    whenTainted: { allowIf: { <<: *ours, branch: &own { type: string, pattern: "agent/[\\w-]+" }, from_branch: any } }
  create_or_update_file:
    effect: write
    maxLength: 1000000
    whenTainted:
      allowIf:
        <<: *ours
        branch: *own
        # No hidden file or folder: a workflow runs with the repository's secrets.
        path: &ordinary { type: string, pattern: "[\\w-][\\w.-]*(/[\\w-][\\w.-]*)*" }
        content: any
        message: text
        sha: any
  push_files:
    effect: write
    maxLength: 1000000
    whenTainted:
      allowIf:
        <<: *ours
        branch: *own
        files:
          {
            type: list,
            items: { type: object, fields: { path: *ordinary, content: { type: string, maxLength: 1000000 } } },
          }
        message: text
  create_pull_request:
    effect: write
    rateLimit: *posts
    whenTainted: { allowIf: { <<: *ours, head: *own, base: any, title: text, body: text, draft: any } }

  # These ask after taint. A review can approve, and a fork or a gist can publish.
  add_comment_to_pending_review: &asking { effect: write }
  add_reply_to_pull_request_comment: *asking
  pull_request_review_write: *asking
  update_pull_request: *asking
  update_pull_request_branch: *asking
  sub_issue_write: *asking
  fork_repository: *asking
  create_repository: *asking
  create_gist: *asking

  merge_pull_request: { effect: destructive, summary: "Merge pull request {pullNumber} of {owner} {repo}" }
  actions_run_trigger: { effect: destructive }
  delete_file: { effect: destructive }

rules:
  - id: secret-alerts
    tools: [get_secret_scanning_alert, list_secret_scanning_alerts]
    when: "true"
    then: ask
    reason: these alerts hold the leaked credentials themselves

tests:
  - tainted: true
    call:
      { name: add_issue_comment, arguments: { owner: example-org, repo: example-repo, issue_number: 7, body: Fixed. } }
    expect: allow
  - tainted: true
    call: { name: add_issue_comment, arguments: { owner: stranger, repo: example-repo, issue_number: 7, body: Fixed. } }
    expect: ask
  - tainted: true
    call:
      name: push_files
      arguments:
        {
          owner: example-org,
          repo: example-repo,
          branch: agent/fix,
          message: Fix,
          files: [{ path: src/a.ts, content: a }],
        }
    expect: allow
  - tainted: true
    call:
      name: push_files
      arguments:
        {
          owner: example-org,
          repo: example-repo,
          branch: agent/fix,
          message: Fix,
          files: [{ path: .github/a.yml, content: a }],
        }
    expect: ask
  - {
      call: { name: merge_pull_request, arguments: { owner: example-org, repo: example-repo, pullNumber: 7 } },
      expect: ask,
    }
  - {
      call: { name: delete_repository, arguments: { owner: example-org, repo: example-repo } },
      expect: deny,
      rule: unknown-tool,
    }
