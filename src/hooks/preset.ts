/** The policy that `callgate install` writes for a project that has none. */
export const PRESET = `# What a coding agent may do here. Until it has read a file, a page or a command's output, the session is clean and
# all ordinary work passes. From then on it is tainted, and \`whenTainted\` applies.
version: 1
tools:
  read:
    effect: read
    args: any
    tripwires: &quiet { injection-phrase: off, secret: off }
    private: # Once it reads anything else, a link that the agent makes up needs approval.
      unless:
        paths: &ordinary
          type: list
          items:
            type: path
            roots: [$vars.workspace, $vars.plans]
            except:
              - "**/.env!(.example|.sample|.template)"
              - "**/*.{env,pem,key,p12,pfx,tfvars,tfstate}"
              - "**/{.ssh,.aws,.npmrc,.netrc,.pypirc,.git-credentials,id_rsa,id_ecdsa,id_ed25519}"
              - "**/{credentials,secrets}{,.json,.yaml,.yml,.toml}"

  edit:
    effect: write
    args: any
    maxLength: 16000000
    tripwires: *quiet
    private: { unless: { paths: *ordinary } } # An edit can show a file, or move it to an ordinary name.
    whenTainted:
      allowIf:
        details: any
        paths:
          type: path
          roots: [$vars.workspace, $vars.plans]
          # Files that other programs run without being asked to.
          except:
            - "**/.{git,husky,envrc,npmrc,vscode,claude,cursor,gemini,codex,agents}"
            - "**/.github/{agents,skills}"
            - "**/{node_modules,site-packages}"

  shell:
    effect: write
    args: { command: string }
    otherArgs: any
    maxLength: 16000000
    tripwires: { injection-phrase: off }
    private: { unless: { reads: *ordinary } }
    whenTainted:
      allowIf:
        folder: any
        reads: any
        command:
          - type: command
            typed: true # A command that you typed in a prompt passes too.
            # Add your own, such as \`npm test\`. It will run whatever the agent has written into the project.
            allow: [
              ls, cat, head, tail, wc, nl, grep, egrep, rg, find, fd, tree, pwd, cd, echo, printf, test, "[", "true",
              sort, uniq, cut, tr, diff, cmp, comm, jq, sed, awk, xargs, file, stat, du, df, which, basename, dirname,
              realpath, readlink, date, whoami, id, uname, env, printenv, sleep, type, command -v, sha256sum, npm ls,
              git status, git diff, git log, git show, git blame, git grep, git ls-files, git ls-tree, git rev-parse,
              git rev-list, git merge-base, git describe, git shortlog, git cat-file, git stash list, git tag --list,
              git branch --show-current, git branch --list]
          - type: string # Only just as they stand: with more words, some would write.
            enum: [git branch, git branch -a, git branch -r, git branch -v, git branch -vv, git tag, git remote,
              git remote -v, git reflog, node -v, node --version, npm --version, python --version, python3 --version]

  powershell: # Its lines are not parsed, so list each one whole.
    effect: write
    args: { command: string }
    otherArgs: any
    private: { unless: { reads: *ordinary } }
    whenTainted: { allowIf: { folder: any, reads: any, command: { type: string, enum: [git status, git diff, ls] } } }

  fetch:
    effect: read
    newLinks: askIfPrivate
    otherArgs: any
    args:
      urls:
        type: list
        otherwise: ask
        items: { type: url, anyLink: true, origins: ["http://localhost:*", "http://127.0.0.1:*", "http://[::1]:*"] }

  search: { effect: read, args: any, tripwires: *quiet }
  agent: { effect: read, args: any, maxLength: 16000000, tripwires: *quiet } # Each call of a sub-agent is checked too.
  plan: { effect: read, args: any, maxLength: 16000000, tripwires: *quiet, output: trusted } # To-do lists, questions.

  # Any other tool asks once the session is tainted, and may have read private data. Label one by your editor's name:
  # mcp__github__get_issue: { effect: read, args: any }
  "*": { effect: write, private: true, args: any, maxLength: 16000000 }
`;
