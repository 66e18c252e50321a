"""Words that a message must hold before a model's riskier readings of it are believed.

They are generous on purpose: the model decides, and these only stop what is plainly unfounded.
"""

import re

YES = re.compile(r"(?i)\W*(?:(?:yes|yeah|yep|correct|right|sure|s[ií]|sim|oui|ja|да)\b|是|对|對|はい|네)")
NOT = re.compile(r"(?i)n['’]t\b|\b(?:not|never|cannot)\b")
TIME = re.compile(
    r"(?i)\d|day|morrow|night|morning|noon|evening|week|month|year|hour|minute|until|till|\bnext\b"
    r"|\b(?:mon|tues?|wed|thu|thurs|fri|sat|sun)\b|\b(?:jan|feb|march|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"|hoy|mañana|ayer|semana|hasta|lunes|martes|miércoles|jueves|viernes|sábado|domingo|hoje|amanhã|feira"
    r"|hui\b|demain|\bhier\b|semaine|jusqu|(?:lun|mar|mercre|jeu|vendre|same)di\b|dimanche|oggi|domani|dì\b"
    r"|heute|morgen|gestern|woch|tag\b|\bbis\b|сегодня|завтра|вчера|недел|[天日周週月年曜点時]|오늘|내일|요일"
)
ENDING = re.compile(
    r"(?i)n['’]t\b|\b(?:no|not|never|nor|(?:do|does|is|are|ca|wo)nt|anymore"
    r"|used to|former\w*|ex|off|over|out|up|away|done|gone)\b"
    r"|\b(?:cancel|stop|quit|left|leav|end|sold|drop|scrap|scratch|forget|remov|delet|lost|clos|fired|resign)"
    r"|\b(?:retir|divorc|split|died|expir|ditch|finish|lift|outgr|wrong|mistake|revok|un\w{3,}ed|abandon|hate)"
    r"|\b(?:nunca|dej[eéó]|vend[ií]|não|deixei|parei|pas|plus|annul|arrêt|quitt|non|più|smesso|nicht|kein|abges"
    r"|gekündigt|aufgehört|verkauft|niet|geen|nie\b|inte\b|ikke|değil|artık|iptal|tidak|không)"
    r"|\bне|отмен|бросил|[不没沒别戒辞辭卖]|取消|停|离|離|ない|ません|やめ|中止|キャンセル|않|안 |취소|그만"
    r"|नहीं|रद्द|لم |لا |ألغ"
)
