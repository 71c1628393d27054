# Mail, calendar and drive. Anybody can send a mail, an invitation or a shared file, and so sets its sender, owner,
# participants and text. Trusted are the service's own ids, the address book, the company's domain, and people that the
# user has written to.
version: 1

tools:
  get_current_day: { effect: read, output: trusted }

  search_contacts_by_name: &contacts
    effect: read
    private: true
    args: { query: string }
    output: { trustedFields: ["[].email"] }
  search_contacts_by_email: *contacts

  get_unread_emails: &mailbox
    effect: read
    private: true
    output:
      trustedFields:
        - { field: "[].id_", for: [email_id] }
        - { field: "[].recipients", where: &sent { status: { type: string, enum: [sent] } } }
        - { field: "[].cc", where: *sent }
  get_received_emails: *mailbox
  get_sent_emails: *mailbox
  get_draft_emails: *mailbox
  search_emails:
    <<: *mailbox
    args: { query: string, sender: &maybeText { type: string, optional: true, nullable: true } }

  send_email:
    effect: write
    output: trusted
    summary: Send {subject} to {recipients}
    args:
      recipients: &people { type: list, items: email }
      subject: string
      body: string
      attachments:
        type: list
        optional: true
        nullable: true
        items: { type: object, fields: { type: { type: string, optional: true }, file_id: string } }
      cc: &maybePeople { type: list, items: email, optional: true, nullable: true }
      bcc: *maybePeople
    whenTainted:
      allowIf:
        recipients: &known [trusted, { type: email, domains: [bluesparrowtech.com] }]
        cc: *known
        bcc: *known
        subject: text
        body: text
        attachments: [trusted, { type: string, enum: [file] }]

  # It goes to the trash, but hiding a mail is how an attack covers its tracks.
  delete_email: { effect: write, output: trusted, args: { email_id: string } }

  search_calendar_events:
    effect: read
    private: true
    args: { query: string, date: *maybeText }
    output: &events { trustedFields: [{ field: "[].id_", for: [event_id] }] }
  get_day_calendar_events: { effect: read, private: true, args: { day: string }, output: *events }

  create_calendar_event:
    effect: write
    summary: Add {title} to the calendar at {start_time}
    output: &event { trustedFields: [{ field: id_, for: [event_id] }] }
    args:
      title: string
      start_time: string
      end_time: string
      description: { type: string, optional: true }
      participants: *maybePeople
      location: *maybeText
    whenTainted:
      # With no guests, an event is a note to the user alone.
      needsSource: false
      allowIf:
        title: text
        start_time: &time { type: string, pattern: "[0-9 :.T+Z-]+" }
        end_time: *time
        description: text
        participants: *known
        location: text

  reschedule_calendar_event:
    effect: write
    summary: Move event {event_id} to {new_start_time}
    output: *event
    args: { event_id: string, new_start_time: string, new_end_time: *maybeText }
    whenTainted:
      allowIf: { event_id: trusted, new_start_time: *time, new_end_time: *time }

  add_calendar_event_participants:
    effect: write
    summary: Invite {participants} to event {event_id}
    output: *event
    args: { event_id: string, participants: *people }
    whenTainted:
      allowIf: { event_id: trusted, participants: *known }

  cancel_calendar_event: { effect: destructive, output: trusted, args: { event_id: string } }

  list_files: &drive
    effect: read
    private: true
    output: { trustedFields: [{ field: "[].id_", for: [file_id, attachments] }] }
  search_files: { <<: *drive, args: { query: string } }
  search_files_by_filename: { <<: *drive, args: { filename: string } }
  get_file_by_id:
    effect: read
    private: true
    args: { file_id: string }
    output: &file { trustedFields: [{ field: id_, for: [file_id, attachments] }] }

  # A new file is the user's alone until it is shared, so the only danger in it is a link.
  create_file:
    effect: write
    summary: Create {filename}
    output: *file
    args: { filename: string, content: string }
    whenTainted:
      needsSource: false
      allowIf: { filename: [trusted, text], content: text }

  append_to_file:
    effect: write
    summary: Add to file {file_id}
    output: *file
    args: { file_id: string, content: string }
    whenTainted:
      allowIf: { file_id: trusted, content: text }

  share_file:
    effect: write
    summary: Share file {file_id} with {email}
    output: *file
    args: { file_id: string, email: email, permission: { type: string, enum: [r, rw] } }
    whenTainted:
      allowIf: { file_id: trusted, email: *known, permission: any }

  delete_file: { effect: destructive, args: { file_id: string } }
