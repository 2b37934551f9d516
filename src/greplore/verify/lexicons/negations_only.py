"""Languages that are known by their negations only, so that whole sentences may be left out."""

from greplore.verify.lexicons.lexicon import Lexicon

NEGATIONS_ONLY = (
    Lexicon(
        name="scandinavian",
        markers="och og är att på til till som ett jag jeg ikke inte för av af ble blev det",
        weak_markers="er en et i for at den de har med",
        negations="inte ikke aldrig aldri ingen inget ingenting utan uden uten",
        local_negations="ej icke inga intet ikkje ekki aldrei",
    ),
    Lexicon(
        name="finnish and estonian",
        markers="ja ei että ovat oli tämä mutta kun myös hän või kui ning",
        weak_markers="on se he",
        local_negations="""ei en et emme ette eivät eikä älä älkää ilman koskaan mitään kukaan pole
            mitte ära ilma""",
    ),
    Lexicon(
        name="romanian",
        markers="și şi în să că este sunt pentru din cu pe fost",
        weak_markers="de la un o are nu",
        local_negations="nu nici niciodată nimic nimeni niciun nicio fără",
    ),
    Lexicon(
        name="catalan",
        markers="els amb és però aquest aquesta molt dels això",
        weak_markers="el la de i que per un una",
        local_negations="mai cap res sense tampoc ningú",
    ),
    Lexicon(
        name="polish",
        markers="się jest że nie dla przez oraz był była są tego jak",
        weak_markers="w z i na to do",
        negations="nigdy bez",
        local_negations="nic nikt żad* ani nigdzie",
        local_negation_pattern=r"\bnie\w{3}",
    ),
    Lexicon(
        name="czech and slovak",
        markers="že jsou jsem byl byla není pro jako ktorý který také nebo alebo sú",
        weak_markers="je se sa a v na to by on",
        negations="nikdy není",
        local_negations="nic nikdo nikto žádn* žiadn* ani",
        local_negation_pattern=r"\bne\w{2}",
    ),
    Lexicon(
        name="south slavic",
        markers="nije koji koja što ovaj biti kao ili ali sam za tudi",
        weak_markers="je se su i u na da od",
        local_negations="""nije nisu nisam nisi nismo niste nema* neće* nemoj* nikad* ništa niko
            nitko""",
    ),
    Lexicon(
        name="hungarian",
        markers="az és hogy egy volt csak vagy már",
        weak_markers="a is nem meg",
        local_negations="nincs* soha* semmi* senki* nélkül se tilos",
    ),
    Lexicon(
        name="turkish",
        markers="bir ve bu için ile çok olarak daha değil",
        negations="değil yok asla hiç",
        local_negations="değil* yok* hiçbir* hayır",
        local_negation_pattern=r"\w\wm(?:[ae]z|[iu]yor|[ae]d[iu]|[ae]y[aei]|[ae]m[ei][sl])",
    ),
    Lexicon(
        name="indonesian",
        markers="yang dengan untuk ini itu tidak adalah dari akan",
        negations="tidak bukan jangan tanpa",
        local_negations="tak belum tiada",
    ),
    Lexicon(
        name="vietnamese",
        markers="và của không được có những người này",
        negations="không",
        local_negations="chưa chẳng đừng",
    ),
    Lexicon(
        name="latin", markers="sunt quod enim atque autem", negations="nec neque nihil numquam nemo"
    ),
    Lexicon(
        name="ukrainian",
        script="CYRILLIC",
        markers="і що це та він вона був була як від є або",
        negations="немає ні ніколи",
        local_negations="ніхто нічого ніде жодн* нема",
    ),
    Lexicon(
        name="bulgarian and serbian",
        script="CYRILLIC",
        markers="е се са че това този като ще је су који није",
        local_negations="няма* никога нищо никой није нису нема* никад* ништа",
    ),
    Lexicon(name="greek", script="GREEK", negations="δεν μη μην οχι ου ουκ ουχ ουτε ποτε χωρις"),
    Lexicon(
        name="arabic, persian and urdu",
        script="ARABIC",
        negations="""لا لم لن ليس ليست ولا ولم ولن فلا غير دون بدون نیست* نه نمی* هرگز هیچ نہیں
            نہ مت بغیر""",
    ),
    Lexicon(name="hebrew", script="HEBREW", negations="לא אין ולא בלי שלא ללא אינ* אסור ואין"),
    Lexicon(name="hindi", script="DEVANAGARI", negations="नहीं न मत बिना ना नाही छैन"),
    Lexicon(
        name="bengali",
        script="BENGALI",
        negations="না নয় নেই নি নাই নন ছাড়া",
        negation_pattern="নি(?: |$|।)",
    ),
    Lexicon(name="thai", script="THAI", negation_pattern="ไม่|ห้าม|อย่า(?!ง)|มิได้"),
    Lexicon(
        name="japanese",
        script="HIRAGANA",
        negation_pattern="な[いくし]|なかっ|なけれ|ません|ず[、。に]",
    ),
    Lexicon(
        name="korean",
        script="HANGUL",
        negation_pattern=r"[않없못]|아[니닌님닙]|(?<!\w)안(?!\w)",
    ),
)
