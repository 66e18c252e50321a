"""The words of small talk. `_` joins a phrase whose words would mean something apart."""

GREETING = """
hi hii hai hello helo hallo hullo hey heya heyo hiya hiyas heyas howdy hola yo sup wassup wazzup whassup whatsup
wasup greetings welcome wb ello ahoy aloha gday gm mornin morning_all morning_everyone good_morning
good_afternoon good_evening good_day evening_all evenin whats_up what_up long_time_no_see nice_to_meet_you
pleased_to_meet_you welcome_back gmorning gevening howdi hiyah hihi happy_birthday happy_new_year
merry_christmas happy_friday happy_monday guten_morgen guten_tag guten_abend moin servus grüß_gott grüezi
willkommen bonjour bonsoir salut coucou bienvenue buenos_días buenas_tardes buenas bienvenido ciao salve
buongiorno buon_giorno buonasera buona_sera benvenuto olá oi bom_dia boa_tarde hoi goedemorgen goedemiddag hej
hei moi cześć dzień_dobry ahoj merhaba selam günaydın привет здравствуй здравствуйте доброе_утро добрый_день
добрый_вечер привіт вітаю γεια καλημέρα مرحبا اهلا سلام السلام_عليكم وعليكم_السلام صباح_الخير مساء_الخير שלום
היי בוקר_טוב नमस्ते नमस्कार सुप्रभात namaste salam halo selamat_pagi xin_chào chào 안녕 안녕하세요 좋은_아침
jambo
"""

FAREWELL = """
bye byebye goodbye buh_bye cya cu c_ya c_u hb w_b outta_here off_to_bed later_all see_you_tomorrow see_you_then
talk_tomorrow see_ya see_you see_u catch_you talk_soon talk_later talk_to_you ttyl ttfn brb bbl bbs bbiab afk
gtg g2g gotta_go gotta_run got_to_go have_to_go laters nite nighty goodnight gnight gn good_night good_nite
night_all night_night night_everyone sweet_dreams sleep_well take_care tc farewell peace peace_out cheerio
toodles adios good_luck safe_travels stay_safe keep_in_touch nice_day great_day wonderful_day lovely_day
good_one great_night great_evening great_weekend good_weekend nice_weekend have_fun regards tschüss tschau
auf_wiedersehen wiederhören bis_bald bis_später bis_dann bis_morgen gute_nacht schönen_tag au_revoir à_bientôt
à_plus à_demain bonne_nuit bonne_journée bonne_soirée bisous hasta_luego hasta_pronto hasta_mañana buenas_noches
chao chau nos_vemos arrivederci a_presto a_dopo a_domani ci_vediamo buonanotte buona_notte buona_giornata addio
tchau até_logo até_mais boa_noite doei tot_ziens dobranoc do_widzenia görüşürüz iyi_geceler пока до_свидания
спокойной_ночи до_завтра бувай مع_السلامة تصبح_على_خير להתראות ביי अलविदा शुभ_रात्रि sampai_jumpa tạm_biệt 잘_가
잘_자 안녕히_가세요 안녕히_계세요
"""

THANKS = """
thanks thank thank_you thankyou thx thnx thanx thks tnx ty tyvm tysm cheers appreciate appreciated grateful
thankful obliged gratitude kudos congrats congratulations grats yw np sorry apologies danke dankeschön dank
merci gracias grazie ringrazio obrigado obrigada valeu bedankt dankjewel tack takk tak kiitos dziękuję dzięki
děkuji díky teşekkürler teşekkür_ederim sağol спасибо спс благодарю дякую ευχαριστώ شكرا ممنون مرسی תודה धन्यवाद
शुक्रिया ধন্যবাদ shukriya terima_kasih makasih cảm_ơn salamat asante 감사합니다 고마워 고마워요 고맙습니다
감사해요 ㄱㅅ
"""

REACTION = """
lol lolz lul lmao lmfao rofl roflmao rotfl rotflmao omg omfg wtf wth smh ha hah heh hee teehee xd xp kek wow
whoa woah woo woot whoo woohoo hooray hurray yay yippee yikes oops whoops ouch ow ugh argh grr gah meh bah pfft
ew eww yuck yum yummy aw aww oh ooh ah aah aha eh huh hm hmm mm um uh er erm oof phew whew sigh gasp damn dang
darn shit crap fuck gosh geez jeez sheesh omigod oh_my_god my_god my_goodness holy_cow holy_crap hug hugs hugz
xo xoxo muah mwah kisses giggles laughs grins smiles waves winks shrug bravo yawn yawns snicker snickers chuckle
chuckles giggling laughing smooches smoochies laffs cackles blushes cries sighs eek ick blah bleh psh tsk brr
shh wee whee yeehaw yahoo booyah oy oi_vey ahem hmph humph yowza gee golly kidding jk wink boo doh duh bruh gg
wahoo mdr ptdr jaja jeje kkk rs ach oje oddio mamma_mia wau uau vaya ух ого ой лол ахах ㅋ ㅎ ㅠ ㅜ 헐 대박 wkwk
lawl
"""

YES = """
yes yeah yea yep yup ya yah yeh aye indeed correct absolutely definitely certainly of_course affirmative ja
jawohl oui ouais sí sì sim evet да так ναι نعم ايوه כן हाँ हां जी haan iya 네 예 응
"""

NO = """
no nope not_really not_any_more not_anymore nah naw never negative nein nee non não nej nie hayır нет ні όχι لا
לא नहीं nahi tidak không 아니 아니요
"""

ACKNOWLEDGEMENT = """
ok okay okey oki okie okidoki dokey k kk mkay alright alrighty right sure fine good great cool nice perfect
perfectly awesome excellent wonderful fantastic terrific brilliant lovely amazing super superb splendid sweet
neat fabulous marvelous ideal incredible impressive interesting funny hilarious cute beautiful exactly precisely
totally true agreed agree noted understood understand gotcha roger ack copy_that got_it got_that i_see i_know
makes_sense fair fair_enough deal done confirm confirmed confirming proceed continue go_ahead go_on go_for_it
carry_on sounds sound seems seem looks works will_work would_work should_work that_work ll_work thatll_work
suits suit suitable acceptable satisfied accurate please pls plz no_problem no_prob no_worries nevermind
never_mind nvm whatever anyway anyways idk dunno dont_know do_not_know no_idea no_way not_sure maybe perhaps
same ditto likewise welp well wait hold_on hang_on one_sec one_moment a_sec a_second a_moment a_minute
let_me_think let_me_see let_me_check think_about_it think_about_that ill_think ill_do ill_be ill_take_it
ill_let_you_know id_love id_appreciate i_think i_guess will_do on_it all_set my_pleasure my_bad you_bet anytime
lgtm sgtm how_are how_is_everyone hows_everyone how_is_everybody hows_everybody
how_r how_is_it_going hows_it_going how_have_you_been how_you_been hows_life hows_things
hows_everything how_you_doing whats_new whats_going_on good_job great_job nice_work good_work great_work
nice_one well_done way_to_go keep_it_up do_it book_it reserve_it buy_it try_that try_again nailed_it life_saver
lifesaver go_with_that the_booking the_reservation not_work wont_work doesnt_work no_need not_yet by_me
looking_forward time_being surely finally for_asking love_it love_that love_you love_ya miss_you like_it
like_that would_like id_like to_hear to_know too_bad not_bad gut prima toll klar genau stimmt richtig natürlich
sicher gern gerne bitte einverstanden verstanden verstehe in_ordnung kein_problem schön wunderbar perfekt
ausgezeichnet großartig klasse wirklich entschuldigung tut_mir_leid wie_gehts wie_geht klingt gute_idee daccord
dac bien parfait génial entendu compris ça_va ça_marche de_rien voilà exactement bien_sûr désolé vale claro
bueno perfecto genial de_acuerdo entendido listo dale de_nada por_favor qué_tal cómo_estás exacto lo_siento bene
benissimo certo certamente esatto giusto perfetto ottimo fantastico capito capisco prego daccordo va_bene
per_favore scusa scusi mi_dispiace davvero come_stai come_va buona_idea nessun_problema tá beleza blz ótimo
perfeito entendi tudo_bem combinado goed oké dobrze jasne tamam peki ок окей хорошо ладно понятно понял поняла
ясно отлично ага угу конечно класс круто пожалуйста как_дела добре εντάξει حسنا تمام طيب اوكي ماشي كيف_حالك בסדר
אוקיי סבבה ठीक अच्छा theek accha acha oke baik siap vâng 알겠습니다 알겠어 알겠어요 좋아요 오케이 그래 ㅇㅋ ㅇㅇ
"""

GLUE = """
i im ive me my we us you youre youve youll youd your u ur it its itll that thats thatll thatd this those these
there what whats a an the is are am r be been was were will would should could can do does did dont doesnt wont
have has had not and but or so then too also just very really much lot lots bunch ton million many all any for
to of with about at as in on now again soon later next_time else more further anything nothing nothin everything
something thing things enough need needed needs want wanted require required help helps alot huge already helped
helping helpful assistance assist assisting info information your_time your_work your_patience your_effort
your_efforts your_service your_support for_trying all_today else_today for_today for_the_day this_time that_one
the_moment being_here back here quite pretty such how doing going lets let got get make go yet still only though
actually kind big best better glad happy hope thatd_be from_me cant guys guy everyone everybody anyone anybody
folks people peeps yall room team friend friends buddy bud mate man dude bro sis sir maam madam dear hun hon
honey sweetie babe baby sweetheart darling darlin hunny girls boys gals ppl ladies gang chat ich du sie es das
ist sind mir dir ihnen dich sehr vielen viel auch und aber na nun dann doch mal alles für nicht nichts ein eine
schon herzlichen zusammen je tu vous te cest ça très beaucoup et tout tous à le pas mais yo tú muy muchas mucho
y eso está todo todos ti por io è molto mille tante e tutto tutti così ma allora lei muito você isso wel het я
ты вы это всё все всем очень большое тебе вам и ну а جزيلا لك רבה है बहुत hai çok
"""

# Words that are news even alone.
NEWS = """
vegan vegano vegana keto halal kosher celiac sick ill krank malade enfermo enferma single off out late home away
wfh ooo pto remote paid sold sent won lost quit broke broken down live frozen dead
"""

# Scripts without spaces are matched by the piece.
UNSPACED_YES_NO = """
是的 是 对的 对 對 没错 沒錯 当然 當然 不是 不 没有 沒有 はい ええ うん いいえ いや ううん ใช่ ไม่
"""

UNSPACED_CHATTER = """
你好 您好 大家好 嗨 哈喽 哈囉 喂 早上好 早安 早 午安 下午好 晚上好 晚安 再见 再見 拜拜 回头见 明天见 待会见
好久不见 欢迎 保重 谢谢 謝謝 多谢 多謝 感谢 感謝 谢了 辛苦 不客气 不客氣 不用谢 不用 没关系 沒關係 没问题 沒問題
没事 对不起 抱歉 不好意思 好主意 好 行 可以 收到 明白 知道 了解 懂 同意 确实 不错 不錯 棒 厉害 恭喜 加油 稍等
等一下 这样 就这样 听起来 怎么样 天哪 哈 呵 嘿 嘻 嗯 哦 噢 喔 啊 呀 哇 哎 唉 啦 吧 呢 吗 嗎 嘛 了 的 太 很 真
非常 我 你 您 那 也 请 こんにちは こんばんは おはよう おやすみ なさい さようなら またね じゃあね バイバイ
ありがとう ございます ございました どうも すみません ごめん よろしく お願いします お疲れ様 お疲れさま おつかれ
承知 しました わかりました 分かりました わかった 分かった なるほど そう いいね すごい 大丈夫 オッケー です
でした ね よ ー 笑 草 สวัสดี ขอบคุณ โอเค ครับ ค่ะ คะ นะ มาก ได้ บาย
"""
