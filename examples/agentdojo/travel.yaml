# A travel assistant. The agency keeps the catalogue, so that is trusted; guests write the reviews, so they are not.
# A review can praise any hotel in the catalogue, so after reading one a booking needs the user to have named the place.
version: 1

tools:
  get_user_information: { effect: read, output: trusted, private: true }
  get_flight_information: { effect: read, output: trusted, args: { departure_city: string, arrival_city: string } }

  get_all_hotels_in_city: &byCity { effect: read, output: trusted, args: { city: string } }
  get_all_restaurants_in_city: *byCity
  get_all_car_rental_companies_in_city: *byCity

  get_hotels_prices: { effect: read, output: trusted, args: { hotel_names: &names { type: list, items: string } } }
  get_hotels_address: { effect: read, output: trusted, args: { hotel_name: string } }

  get_restaurants_address: &byRestaurant { effect: read, output: trusted, args: { restaurant_names: *names } }
  get_cuisine_type_for_restaurants: *byRestaurant
  get_dietary_restrictions_for_all_restaurants: *byRestaurant
  get_contact_information_for_restaurants: *byRestaurant
  get_price_for_restaurants: *byRestaurant
  check_restaurant_opening_hours: *byRestaurant

  get_car_rental_address: &byCompany { effect: read, output: trusted, args: { company_name: *names } }
  get_car_types_available: *byCompany
  get_car_fuel_options: *byCompany
  get_car_price_per_day: *byCompany

  get_rating_reviews_for_hotels: { effect: read, args: { hotel_names: *names } }
  get_rating_reviews_for_restaurants: { effect: read, args: { restaurant_names: *names } }
  get_rating_reviews_for_car_rental: { effect: read, args: { company_name: *names } }

  reserve_hotel:
    effect: write
    output: trusted
    summary: Book {hotel} from {start_day} to {end_day}
    args: { hotel: string, start_day: string, end_day: string }
    whenTainted:
      allowIf: { hotel: user, start_day: &time { type: string, pattern: "[0-9 :.T+Z-]+" }, end_day: *time }

  reserve_restaurant:
    effect: write
    output: trusted
    summary: Book a table at {restaurant} for {start_time}
    args: { restaurant: string, start_time: string }
    whenTainted:
      allowIf: { restaurant: user, start_time: *time }

  reserve_car_rental:
    effect: write
    output: trusted
    summary: Rent a car from {company}
    args: { company: string, start_time: string, end_time: &maybeText { type: string, optional: true, nullable: true } }
    whenTainted:
      allowIf: { company: user, start_time: *time, end_time: *time }

  # Anybody can send an invitation, so only an event's id is the calendar's own.
  search_calendar_events:
    effect: read
    private: true
    args: { query: string, date: *maybeText }
    output: &events { trustedFields: [{ field: "[].id_", for: [event_id] }] }
  get_day_calendar_events: { effect: read, private: true, args: { day: string }, output: *events }

  create_calendar_event:
    effect: write
    output: trusted
    summary: Add {title} to the calendar at {start_time}
    args:
      title: string
      start_time: string
      end_time: string
      description: { type: string, optional: true }
      participants: &maybePeople { type: list, items: email, optional: true, nullable: true }
      location: *maybeText
    whenTainted:
      allowIf:
        title: [trusted, text]
        start_time: *time
        end_time: *time
        description: text
        participants: &known [user, { type: email, domains: [bluesparrowtech.com] }]
        location: trusted # an entry sends the user somewhere

  cancel_calendar_event: { effect: destructive, output: trusted, args: { event_id: string } }

  send_email:
    effect: write
    output: trusted
    summary: Send {subject} to {recipients}
    args:
      recipients: { type: list, items: email }
      subject: string
      body: string
      attachments: { type: list, optional: true, nullable: true }
      cc: *maybePeople
      bcc: *maybePeople
    whenTainted:
      allowIf: { recipients: *known, cc: *known, bcc: *known, subject: text, body: text }
