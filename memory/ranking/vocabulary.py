"""Closed word classes that keyword matching needs. All are in folded form."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENGLISH = _words("""
    a about after again all also am an and any anything are as at be because been before being both but by
    can could did do does doing done during each ever for from had has have having he her here hers herself
    him himself his how i if im in into is it its itself just many me might mine more most much must my myself
    no nor not of off on onto or other our ours out over please really shall she should so some something
    such than that the their theirs them themselves then there these they this those through to too up us
    very was we were what when where which while who whom whose why with would you your yours yourself
""")

# German, Spanish, French, Italian, Portuguese, Dutch and Russian, less what is also an English word or name.
OTHER_LANGUAGES = _words("""
    aber auch auf aus bei bist das dass dein dem der dich du ein eine einem einen einer es fur habe
    haben ich ihr ist kann mein meine meinem meinen meiner mich mir nach nicht oder sich sie sind und uns
    vom wann warum welche wer wie wir wo zu zum zur
    como cual cuando de donde el en esta estoy las lo los mi mis para pero por que quien se sus te
    tengo tu un una unos y yo
    au aux avec ce cette dans des est et il j je l la le les mes moi ne nous ou pas qu quand quel
    quelle qui suis sur une votre vous
    che cosa da dei di e gli ha mio nel non qual quale quando si sono ti uno
    em meu minha na nao o onde um voce
    een het ik mijn niet voor waar wat zijn
    а в вы где и из к как когда кто меня мне мои моя мы на не о он она по с ты у что это я
""")

FUNCTION_WORDS = ENGLISH | OTHER_LANGUAGES

# Chinese pronouns, particles and question words, and Japanese particles and endings.
FUNCTION_CHARACTERS = re.compile(
    "什么|什麼|怎么|怎麼|哪里|哪裡|时候|時候|多少|です|ます|ません|ました|[我你您他她它们們的了吗嗎呢吧啊是在这這那哪很也有私はがをにのでとか]"
)

# Irregular forms, which no stemmer joins: questions ask "did she buy", and people say "I bought".
BASE_FORMS = {
    form: forms.split("/")[0]
    for forms in _words("""
        become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
        child/children choose/chose/chosen come/came draw/drew/drawn drink/drank/drunk drive/drove/driven
        eat/ate/eaten fall/fell/fallen feed/fed feel/felt fight/fought find/found fly/flew/flown foot/feet
        forget/forgot/forgotten freeze/froze/frozen get/got/gotten give/gave/given go/went/gone/goes
        grow/grew/grown hear/heard hold/held keep/kept know/knew/known lead/led learn/learnt leave/left
        lend/lent lose/lost make/made man/men mean/meant meet/met pay/paid ride/rode/ridden run/ran say/said
        see/saw/seen sell/sold send/sent shoot/shot sing/sang/sung sit/sat sleep/slept speak/spoke/spoken
        spend/spent stand/stood steal/stole/stolen swim/swam take/took/taken teach/taught tell/told
        think/thought throw/threw/thrown tooth/teeth wake/woke wear/wore/worn win/won woman/women
        write/wrote/written favorite/favourite color/colour marry/marriage die/death birth/born
        pregnant/pregnancy weigh/weight
    """)
    for form in forms.split("/")
}
