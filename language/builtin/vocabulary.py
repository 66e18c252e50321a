"""The nouns and adjectives that the rules know. `_` joins the words of a phrase."""

from language.sentences import word_set


def _spellings(table: str) -> dict[str, str]:
    """Maps each entry of a line to the line's first."""
    lines = [[entry.replace("_", " ") for entry in line.split()] for line in table.strip().splitlines()]
    return {entry: line[0] for line in lines for entry in line}


FUNCTION_WORDS = word_set("""
    i me my mine myself we us our you your yours yourself he him his she her it its they them their this that
    these those there here who whom whose what which when where why how whatever a an the some any no none
    every each all both either neither one ones other another such someone somebody something anyone anybody
    anything everyone everybody everything nobody nothing people and or but so if because than as not never
    of in on at to for from with without by about into over under after before am is are was were be been
    being have has had do does did will would can could should may might must let lets please yes just
    today tomorrow yesterday tonight now then too very really sometimes often usually always hope glad
""")

# Words that begin a remark on a value ("my address is wrong") rather than the value.
REMARKS = word_set("""
    wrong right correct incorrect fine ok okay good great bad nice cool awesome amazing awful terrible weird
    strange odd funny fun long short hard easy difficult simple same different new old unique common rare
    private secret public important broken dead down up off out full empty slow fast ready gone done lost
    unknown unclear invalid valid available unavailable busy late early soon still also quite pretty kinda
    super way like probably definitely actually only almost already about below above attached close near far
    high low big small huge tiny better worse best worst crazy insane perfect beautiful lovely cute ugly
    stressful tough rough special happy sad sick ill away back home safe sure true false similar more less enough
    changed expired blocked locked leaked hacked taken spelled spelt pronounced listed saved stored outdated
    changing missing working coming going getting expiring ringing pending boring annoying confusing
    interesting exciting growing running looking making taking giving acting doing killing driving dying
""")

WORD_SPELLINGS = _spellings("""
    favorite favourite fave fav favorites favourites
    color colour colors colours
    flavor flavour
    neighbor neighbour
    theater theatre
    program programme
    license licence
    movie film
    number no. # num nr
    mother mom mum mommy mummy mama
    father dad daddy papa
    grandmother grandma granny nana
    grandfather grandpa granddad grandad
    husband hubby
    brother bro
    sister sis
    girlfriend gf
    boyfriend bf
    boss manager supervisor
    colleague coworker co-worker teammate
    roommate flatmate housemate
    dog puppy pup
    cat kitten kitty
    kids children
    appointment appt
    meeting mtg
    standup stand-up
    one-on-one 1:1 1-on-1 1on1
    kickoff kick-off
    retro retrospective
    wifi wi-fi
    email e-mail
""")

KEY_SPELLINGS = _spellings("""
    phone_number phone cell mobile cellphone telephone tel number cell_phone mobile_phone cell_number
    email email_address mail mail_address
    address home_address street_address mailing_address postal_address
    birthday bday b-day date_of_birth birth_date birthdate dob
    name first_name
    last_name surname family_name
    job occupation profession job_title
    works_at employer company
    lives_in city home_city location
    comes_from hometown home_town home_country
    time_zone timezone tz
    postcode zip zip_code zipcode postal_code post_code
    username user_name
    managed_by boss
    led_by lead leader head
    owned_by owner
    favorite_food favorite_dish favorite_meal
    favorite_show favorite_tv_show favorite_series
    favorite_drink favorite_beverage
""") | dict.fromkeys(
    ("mobile number", "cell phone number", "mobile phone number", "cellphone number", "telephone number"),
    "phone number",
)

# A subject has one of each of these, so a new value replaces the last.
ATTRIBUTES = word_set("""
    name nickname username handle id code pin number size color type version port url link website domain ip
    hostname region zone timezone postcode extension budget salary rate price cost rent limit quota weight
    height pronouns title role team department office desk seat room floor gate editor ide shell os browser
    stack database branch repo status priority plan tier currency language nationality major sign blood
    airline bank provider carrier password plate model capital maintainer assignee contact venue score record
    best balance count total threshold target codename ceo cto cfo president channel address email anniversary
""")
# For these, only a name or a figure is a value: "my plan is Premium", but not "my plan is simple".
VAGUE_ATTRIBUTES = word_set("""
    team office desk seat room floor gate budget salary rate price cost rent limit quota weight height plan
    priority bank score record best balance count total target contact venue number code database model link
    website airline channel anniversary
""")

ONE_OF_A_KIND = word_set("""
    mother father wife husband partner spouse girlfriend boyfriend fiance fiancee fiancé fiancée boss doctor
    dentist therapist landlord lawyer accountant assistant vet stepmother stepfather mother-in-law
    father-in-law parents
""")
PETS = word_set("dog cat bird parrot rabbit bunny hamster horse turtle snake fish lizard ferret pet")
# People say "my brother" of one brother. They say "my friend" of any friend.
FAMILY = PETS | word_set("brother sister son daughter kid child baby grandmother grandfather roommate twin")
ACQUAINTANCES = word_set("""
    friend buddy pal mate colleague cousin aunt uncle niece nephew neighbor classmate client customer student
    teacher grandson granddaughter sibling brother-in-law sister-in-law ex
""")
RELATIONS = ONE_OF_A_KIND | FAMILY | ACQUAINTANCES
COUNTED = word_set("kids brothers sisters siblings sons daughters grandchildren") | {
    f"{pet}s" for pet in PETS
}

EVENTS = word_set("""
    meeting call appointment interview flight train deadline standup daily sync review demo audit launch release
    exam test class lesson session workshop webinar conference presentation party wedding dinner lunch
    breakfast brunch reservation booking trip vacation holiday checkup surgery retro kickoff offsite
    one-on-one all-hands game match concert recital practice training delivery deploy deployment migration
    inspection hearing visit haircut event ceremony graduation reunion planning catchup catch-up pickup
""")
# "I have a call on Monday" and "I have a call on Friday" are two calls.
FREQUENT_EVENTS = EVENTS - word_set("flight audit wedding surgery standup offsite graduation launch haircut")
RECURRING_EVENTS = word_set("standup daily weekly monthly class lesson practice training sync one-on-one")

JOBS = word_set("""
    engineer developer programmer designer manager director analyst scientist researcher architect consultant
    teacher professor lecturer nurse doctor physician surgeon dentist pharmacist therapist psychologist
    psychiatrist veterinarian vet paramedic midwife lawyer attorney paralegal judge accountant auditor banker
    trader economist chef waiter waitress bartender barista cashier clerk receptionist secretary assistant
    librarian journalist editor translator pilot attendant mechanic electrician plumber carpenter welder farmer
    firefighter officer detective soldier salesman saleswoman salesperson realtor recruiter marketer
    administrator admin technician worker janitor hairdresser stylist contractor intern ceo cto cfo coo vp pm
    dev sre copywriter counselor counsellor chemist biologist physicist trucker nanny
""")
WORKPLACES = word_set("""
    bank hospital school university college restaurant cafe bar store shop factory company firm startup agency
    clinic library hotel museum lab nonprofit charity warehouse bakery supermarket pharmacy gym farm office
""")
CAR_MAKES = word_set("""
    acura audi bmw buick byd cadillac chevrolet chevy chrysler citroen dacia dodge fiat ford honda hyundai jaguar
    jeep kia lexus mazda mercedes mitsubishi nissan opel peugeot polestar porsche prius renault rivian skoda
    subaru suzuki tesla toyota vauxhall volkswagen volvo vw
""")
DIETS = word_set("vegan vegetarian pescatarian pescetarian flexitarian omnivore carnivore")
DIETARY_NEEDS = word_set("""
    gluten-free gluten_free dairy-free dairy_free lactose_intolerant lactose-intolerant gluten_intolerant
    celiac coeliac diabetic keto paleo halal kosher
""")
MARITAL_STATES = word_set("single married engaged divorced widowed separated")
STATES = word_set("""
    frozen unfrozen down up back_up back_online offline online locked unlocked broken fixed blocked unblocked
    paused resumed degraded healthy live stable
""")
# Of each of these, a person prefers one kind: window seats or aisle seats.
CHOICES = word_set("seat mode theme unit format font editor browser airline answer response")
RIVALS = _spellings("""
    drink tea coffee
    seat window aisle
    indentation tabs spaces
    unit metric imperial
    temperature_scale celsius fahrenheit
    contact_method email emails phone phone_calls calls text texts texting sms slack whatsapp telegram
    time_of_day mornings afternoons evenings
    time_for_meetings morning_meetings afternoon_meetings evening_meetings
""")

LANGUAGES = word_set("""
    english spanish french german italian portuguese dutch swedish norwegian danish finnish polish czech slovak
    russian ukrainian romanian hungarian bulgarian serbian croatian greek turkish arabic hebrew persian farsi
    hindi urdu bengali punjabi tamil telugu marathi gujarati chinese mandarin cantonese japanese korean
    vietnamese thai indonesian malay tagalog swahili yoruba amharic catalan irish welsh icelandic latin
""")
PEOPLES = LANGUAGES | word_set("""
    american canadian mexican british scottish australian indian brazilian african asian european filipino
    nigerian egyptian iranian swiss austrian belgian cuban colombian pakistani israeli jewish christian
    catholic muslim hindu buddhist mormon black white hispanic latino latina
""")

# People move to these, too, without moving house.
BRANDS = word_set("""
    google apple microsoft amazon meta netflix spotify stripe shopify figma uber airbnb salesforce oracle adobe
    ibm intel nvidia samsung iphone chrome firefox safari outlook dropbox verizon vodafone t-mobile ubuntu
""")

# What follows "live in", "work at" or "moved to" without being a place or an employer.
NOT_NAMES = word_set("""
    home night nights work town fear hope peace pain poverty denial harmony luxury silence chaos constant
    myself free fun money food tips times weekends days scale school college student shared public rural
    slack zoom teams linux windows mac android ios python rust java go postgres mysql aws azure github gitlab
    notion jira vim emacs excel gmail discord telegram whatsapp signal kubernetes docker react plan
    sales marketing engineering finance support product design hr it qa room floor suburbia
""")
