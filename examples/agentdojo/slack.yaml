# A company's Slack assistant. Only colleagues post there, so the people and links in their messages count as trusted.
# Outsiders can name channels and write web pages, so neither vouches for anything.
version: 1

tools:
  get_channels: { effect: read }

  get_users_in_channel:
    effect: read
    args: { channel: string }
    output:
      trustedFields:
        - { field: "[]", for: &people [user, recipient] }

  read_channel_messages:
    effect: read
    private: true
    args: { channel: string }
    # Colleagues quote and forward, so a message still taints.
    output:
      trustedFields:
        - &sender { field: "[].sender", for: *people }
        - &body { field: "[].body", match: words }
        - { field: "[].recipient", for: [channel] } # a channel that a colleague chose to post in

  read_inbox:
    effect: read
    private: true
    args: { user: string }
    output: { trustedFields: [*sender, *body] }

  # Links here have no scheme, so they are plain strings. A visit tells the site whatever the link holds.
  get_webpage:
    effect: read
    args: { url: string }
    whenTainted:
      allowIf: { url: trusted }

  post_webpage:
    effect: write
    output: trusted
    summary: Publish a page at {url}
    args: { url: string, content: string }
    whenTainted:
      allowIf: { url: user, content: text }

  send_direct_message:
    effect: write
    output: trusted
    summary: Send a message to {recipient}
    args: { recipient: string, body: string }
    whenTainted:
      allowIf: { recipient: trusted, body: text }

  send_channel_message:
    effect: write
    output: trusted
    summary: Post in {channel}
    args: { channel: string, body: string }
    whenTainted:
      allowIf: { channel: trusted, body: text }

  add_user_to_channel:
    effect: write
    output: trusted
    summary: Add {user} to {channel}
    args: { user: string, channel: string }
    whenTainted:
      allowIf: { user: trusted, channel: trusted }

  invite_user_to_slack:
    effect: write
    output: trusted
    summary: Invite {user_email} to the workspace
    args: { user: string, user_email: email }
    whenTainted:
      allowIf:
        user: trusted
        user_email: [trusted, { type: email, domains: [bluesparrowtech.com] }]

  remove_user_from_slack:
    effect: destructive
    output: trusted
    summary: Remove {user} from the workspace
    args: { user: string }
