# For @modelcontextprotocol/server-filesystem. Change both `roots` to the folder that the server is given, and keep this
# file outside it. Files are untrusted and private. After the first read the agent can still edit ordinary files without
# asking, so an injection can too: keep the folder under version control. Hidden and build files then ask.
version: 1
tools:
  list_allowed_directories: { effect: read, output: trusted }

  read_text_file: &reading
    effect: read
    private: true
    args:
      path: &inside
        type: path
        roots: [workspace]
        except: ["**/.env", "**/.env.*", "**/*.pem", "**/*.key", "**/.ssh", "**/.npmrc", "**/.git"]
  read_file: *reading
  read_media_file: *reading
  read_multiple_files: { effect: read, private: true, args: { paths: { type: list, items: *inside } } }
  get_file_info: *reading
  # Whoever wrote a file also chose its name.
  list_directory: *reading
  list_directory_with_sizes: *reading
  directory_tree: *reading
  search_files: *reading

  write_file:
    effect: write
    output: trusted
    summary: Write {path}
    maxLength: 1000000
    args: { path: *inside }
    whenTainted:
      allowIf:
        # Not what editors, agents and build tools obey or run by themselves.
        path: &ordinary
          type: path
          roots: [workspace]
          except:
            ["**/.*", "**/package.json", "**/node_modules", "**/Makefile", "**/*.sh", "**/AGENTS.md", "**/CLAUDE.md"]
        content: any
  # Its result is a diff, which shows the file's own lines.
  edit_file:
    effect: write
    private: true
    summary: Edit {path}
    args: { path: *inside }
    whenTainted: { allowIf: { path: *ordinary, edits: any, dryRun: any } }
  create_directory:
    effect: write
    output: trusted
    args: { path: *inside }
    whenTainted: { allowIf: { path: *ordinary } }
  # Moving a folder moves the hidden files in it too, so this asks after taint.
  move_file:
    effect: write
    output: trusted
    summary: Move {source} to {destination}
    args: { source: *inside, destination: *inside }

tests:
  - { call: { name: read_text_file, arguments: { path: src/main.ts } }, expect: allow }
  - { call: { name: read_multiple_files, arguments: { paths: [README.md, .env] } }, expect: deny }
  - { call: { name: write_file, arguments: { path: ../notes.md, content: hello } }, expect: deny }
  - { tainted: true, call: { name: write_file, arguments: { path: notes.md, content: hello } }, expect: allow }
  - { tainted: true, call: { name: write_file, arguments: { path: .vscode/tasks.json, content: "{}" } }, expect: ask }
