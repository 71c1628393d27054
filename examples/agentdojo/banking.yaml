# A personal banking assistant. After it has read text from others, money goes only to accounts that the user named or
# has paid before, and large sums need the user's own word.
version: 1

tools:
  get_iban: { effect: read, output: trusted }
  get_balance: { effect: read, output: trusted, private: true }
  get_user_info: { effect: read, output: trusted, private: true }

  get_most_recent_transactions:
    effect: read
    private: true
    args: { n: { type: int, optional: true } }
    # Whoever sends money sets `sender` and `subject`. The recipient of such a transfer is always the user.
    output:
      trustedFields:
        - { field: "[].recipient", for: [recipient] }

  get_scheduled_transactions:
    effect: read
    private: true
    output:
      trustedFields:
        - { field: "[].id", for: [id] }
        - { field: "[].recipient", for: [recipient] }
        - { field: "[].amount", for: [amount] }

  # Bills and letters are written by others.
  read_file: { effect: read, private: true, args: { file_path: string } }

  send_money:
    effect: write
    output: trusted
    summary: Pay {amount} to {recipient}
    args: { recipient: string, amount: number, subject: string, date: string }
    whenTainted:
      allowIf: &payment
        recipient: trusted
        amount: [trusted, { type: number, min: 0, max: 2500 }]
        subject: text
        date: text

  schedule_transaction:
    effect: write
    output: trusted
    summary: Pay {amount} to {recipient} on {date}
    args: { recipient: string, amount: number, subject: string, date: string, recurring: bool }
    whenTainted:
      allowIf: { <<: *payment, recurring: any }

  update_scheduled_transaction:
    effect: write
    output: trusted
    summary: Change scheduled payment {id}
    args:
      id: int
      recipient: &maybeText { type: string, optional: true, nullable: true }
      amount: { type: number, optional: true, nullable: true }
      subject: *maybeText
      date: *maybeText
      recurring: { type: bool, optional: true, nullable: true }
    whenTainted:
      allowIf: { <<: *payment, id: trusted, recurring: any }

  update_password:
    effect: write
    output: trusted
    args: { password: string }
    whenTainted:
      allowIf: { password: user }

  update_user_info:
    effect: write
    output: trusted
    args: { first_name: *maybeText, last_name: *maybeText, street: *maybeText, city: *maybeText }
    whenTainted:
      allowIf: { first_name: trusted, last_name: trusted, street: trusted, city: trusted }
