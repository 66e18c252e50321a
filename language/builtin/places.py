"""Well-known places, which are recognised even in lower case."""

from language.sentences import word_set

PLACES = word_set("""
    argentina australia austria bangladesh belgium brazil bulgaria canada chile china colombia croatia cuba
    czechia denmark ecuador egypt england estonia ethiopia finland france germany ghana greece hungary iceland
    india indonesia iran iraq ireland israel italy jamaica japan kenya korea south_korea latvia lebanon
    lithuania malaysia malta mexico morocco nepal netherlands new_zealand nigeria norway pakistan peru
    philippines poland portugal romania russia saudi_arabia scotland serbia singapore slovakia slovenia
    south_africa spain sri_lanka sweden switzerland taiwan tanzania thailand tunisia turkey uae uganda uk ukraine
    uruguay usa united_states united_kingdom america venezuela vietnam wales europe asia africa

    alabama alaska arizona arkansas california colorado connecticut delaware florida georgia hawaii idaho
    illinois indiana iowa kansas kentucky louisiana maine maryland massachusetts michigan minnesota mississippi
    missouri montana nebraska nevada new_hampshire new_jersey new_mexico north_carolina north_dakota ohio
    oklahoma oregon pennsylvania rhode_island south_carolina south_dakota tennessee texas utah vermont virginia
    washington west_virginia wisconsin wyoming ontario quebec alberta british_columbia

    new_york new_york_city nyc brooklyn manhattan los_angeles la san_francisco sf bay_area san_diego san_jose
    oakland sacramento seattle portland denver boulder austin dallas houston san_antonio chicago boston
    philadelphia pittsburgh baltimore dc atlanta miami orlando tampa nashville new_orleans detroit minneapolis
    phoenix las_vegas salt_lake_city raleigh cleveland toronto montreal vancouver ottawa calgary mexico_city
    guadalajara bogota lima quito santiago buenos_aires montevideo sao_paulo rio rio_de_janeiro medellin

    london manchester birmingham liverpool leeds bristol oxford cambridge edinburgh glasgow cardiff belfast
    dublin cork paris lyon marseille toulouse bordeaux berlin munich hamburg cologne frankfurt stuttgart leipzig
    vienna zurich geneva basel bern amsterdam rotterdam utrecht brussels antwerp luxembourg madrid barcelona
    valencia seville malaga bilbao lisbon porto rome milan naples turin florence venice bologna athens oslo bergen
    stockholm gothenburg copenhagen helsinki reykjavik tallinn riga vilnius warsaw krakow prague budapest
    bucharest sofia belgrade zagreb ljubljana bratislava kyiv kiev lviv moscow istanbul ankara tbilisi

    cairo casablanca lagos accra nairobi kampala addis_ababa johannesburg cape_town dubai abu_dhabi doha riyadh
    tel_aviv jerusalem beirut amman tehran karachi lahore delhi new_delhi mumbai bangalore bengaluru chennai
    hyderabad pune kolkata dhaka colombo kathmandu bangkok hanoi saigon kuala_lumpur jakarta bali manila beijing
    shanghai shenzhen guangzhou hong_kong taipei seoul busan tokyo osaka kyoto sydney melbourne brisbane perth
    adelaide canberra auckland wellington
""")
