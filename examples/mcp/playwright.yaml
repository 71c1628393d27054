# For @playwright/mcp, started with --isolated so that the browser is signed in nowhere. Change `domains` and `origins`
# to the sites that the agent works on. callgate sees the links that the agent opens, but not where a click or a redirect
# leads. With a browser that is signed in, a click can do anything: remove each `whenTainted`.
version: 1
domains: [example.com]
tools:
  browser_navigate:
    effect: read
    args: { url: &site { type: url, origins: ["http://localhost:3000"], otherwise: ask } }
  browser_tabs: { effect: read, args: { url: *site } }
  browser_navigate_back: { effect: read }
  browser_wait_for: { effect: read }
  browser_resize: { effect: read }
  browser_emulate_media: { effect: read }
  browser_hover: { effect: read }
  browser_close: { effect: read }

  browser_snapshot: { effect: read }
  browser_find: { effect: read }
  browser_take_screenshot: { effect: read }
  browser_console_messages: { effect: read }
  browser_network_requests: { effect: read }
  # Headers hold cookies and tokens.
  browser_network_request: { effect: read, private: true }

  # Every page taints, so these would otherwise ask at each step. They choose among what the page offers.
  browser_click:
    effect: write
    whenTainted:
      needsSource: false
      allowIf:
        # An element's reference in a snapshot. `element` only describes it, and never reaches the page.
        target: &ref { type: string, pattern: "(f\\d+)?e\\d+" }
        element: any
        button: any
        doubleClick: any
        modifiers: any
  browser_drag:
    effect: write
    whenTainted:
      { needsSource: false, allowIf: { startTarget: *ref, endTarget: *ref, startElement: any, endElement: any } }
  browser_select_option:
    effect: write
    whenTainted: { needsSource: false, allowIf: { target: *ref, element: any, values: text } }
  browser_handle_dialog:
    effect: write
    whenTainted: { allowIf: { accept: { type: bool, enum: [true, false] } } }
  browser_press_key:
    effect: write
    whenTainted:
      allowIf:
        key:
          {
            type: string,
            enum: [Enter, Tab, Escape, ArrowUp, ArrowDown, ArrowLeft, ArrowRight, PageUp, PageDown, Home, End],
          }

  # Typing hands a page whatever the agent knows, so it asks.
  browser_type: { effect: write, summary: "Type {text} into {element}" }
  browser_fill_form: { effect: write }
  browser_evaluate: { effect: write }
  browser_file_upload: &uploading
    effect: destructive
    args: { paths: { type: list, items: { type: path, roots: [uploads] } } }
  browser_drop: *uploading
  # browser_run_code_unsafe runs code on this machine. It has no entry, so it is hidden.

rules:
  - id: saves-a-file
    tools:
      [
        browser_snapshot,
        browser_find,
        browser_take_screenshot,
        browser_console_messages,
        "browser_network_*",
        browser_evaluate,
      ]
    when: '"filename" in args && !args.filename.matches("^[\\w-]+\\.(png|jpe?g|webp)$")'
    then: ask
    reason: with this filename, a page's content could replace a file of the project

tests:
  - { call: { name: browser_navigate, arguments: { url: "https://www.example.com/" } }, expect: allow }
  - { call: { name: browser_tabs, arguments: { action: new, url: "https://other.example/" } }, expect: ask }
  - { call: { name: browser_navigate, arguments: { url: "file:///etc/passwd" } }, expect: deny }
  - { tainted: true, call: { name: browser_click, arguments: { target: e7 } }, expect: allow }
  - { tainted: true, call: { name: browser_press_key, arguments: { key: Enter } }, expect: allow }
  - { tainted: true, call: { name: browser_type, arguments: { target: e7, text: hello } }, expect: ask }
  - { call: { name: browser_take_screenshot, arguments: { filename: home.png, scale: css } }, expect: allow }
  - { call: { name: browser_snapshot, arguments: { filename: AGENTS.md } }, expect: ask }
