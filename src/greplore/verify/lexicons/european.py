"""The other languages whose gaps can be judged inside a sentence."""

from greplore.verify.lexicons.lexicon import Lexicon

GERMAN = Lexicon(
    name="german",
    markers="""der das und ist nicht ein eine einen einem einer mit auf für von zu zum zur sich dem
        auch wird werden wurde sind nach bei aus dass ich sie wir im hat haben oder aber""",
    weak_markers="die den des er es in an am war",
    negations="""nicht nichts nie niemals niemand nirgends nirgendwo kein keine keinem keinen keiner
        keines keineswegs nein ohne weder""",
    hedges="""vielleicht möglich* wahrscheinlich vermutlich angeblich* anscheinend offenbar wohl
        eventuell kaum selten manchmal gelegentlich oft häufig meist* normalerweise in_der_regel
        fast beinahe etwa ungefähr teilweise kann können könnte* dürfte* soll* würde* wäre* hätte*
        schein* schien* versuch* wollte* geplant ehemalig* früher fälschlich* falsch* verweiger*
        weiger* verbot* vermeid* verhinder* statt anstatt unmöglich""",
    conditions="""wenn falls sofern soweit solange sobald ob obwohl vorausgesetzt bis bevor nachdem
        während es_sei_denn sonst andernfalls aber jedoch oder trotz bei nach vor vorbehaltlich""",
    limits="""nur lediglich bloß allein ausschließlich außer ausgenommen höchstens mindestens
        maximal innerhalb weniger wenig* einige* manche* viele* bestimmte* unter über pro je
        bei für""",
    attributions="""sag* gesagt behaupt* bestr* leugn* glaub* mein* denk* dachte* laut zufolge
        erklär* bericht* schrieb* schreibt frag* antwort* vermut* erzähl* gestand* warf""",
    numbers="""null eins zwei* drei* vier* fünf* sechs* sechz* sieben* siebz* acht* neun* zehn* elf
        zwölf zwanzig hundert* tausend* million* milliarde* halb* hälfte dutzend doppelt* einmal""",
    pronouns="ich du er sie es wir ihr ihn ihm ihnen mich mir uns sein seine ihre dies diese",
    fillers="der die das ein eine und dann",
    questions="wer was wann wo warum wie welche* wieso ist sind hat haben kann",
    bounds_before="bis_zu mindestens höchstens mehr_als weniger_als über unter fast maximal",
    bounds_after="oder_mehr oder_weniger",
    range_words="bis oder",
    per="pro je",
    units="""%=prozent s=sekunde* min=minuten h=stunde* day=tag,tage,tagen week=woche*
        month=monat* year=jahr,jahre,jahren g=gramm °=grad""",
    scales="3=tausend 6=millionen,mio 9=milliarde,milliarden,mrd",
    approximations="etwa rund ungefähr ca",
    decimal_comma=True,
    months="januar februar märz april mai juni juli august september oktober november dezember",
    number_parser="de",
)
FRENCH = Lexicon(
    name="french",
    markers="""les est une dans pour qui pas sur avec sont cette aux elle nous vous ils été être
        mais très au ont était ces leur je qu""",
    weak_markers="le la de des du et un il que en ce à se l d",
    negations="ne pas jamais rien aucun aucune nul nulle ni sans guère",
    local_negations="point personne",
    negation_pattern=r"\bn'[aeiouyh]",
    hedges="""peut peuvent pourrai* devrai* serai* aurai* probabl* possibl* sembl* paraî*
        apparemment prétend* présum* soi_disant rarement parfois souvent généralement habituellement
        presque environ à_peine partiellement failli tent* essay* voul* ancien* faux fausse* à_tort
        refus* interdi* évit* empêch* cess* au_lieu éventuel* impossible""",
    conditions="""si s_il s_ils sauf à_moins pourvu à_condition en_cas lorsqu* quand tant_que dès
        jusqu* avant après sinon bien_que quoique mais cependant toutefois ou malgré
        sous_réserve""",
    limits="""seul* uniquement exclusivement excepté hormis au_moins au_plus moins plus_de maximum
        minimum peu quelques certain* plusieurs plupart chez pour parmi""",
    attributions="""dit dis* dire déclar* affirm* nie nié nient niait selon d_après croi* cru pens*
        estim* écri* demand* répond* accus* avou* racont* suppos* soutien* annonc*""",
    numbers="""zéro deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze
        seize vingt* trente quarante cinquante soixante cent cents mille million* milliard* demi*
        moitié douzaine* double""",
    pronouns="je tu il elle on nous vous ils elles lui eux leur son sa ses cela ça ceci",
    fillers="le la les l un une et puis",
    questions="qui que quoi quand où pourquoi comment quel* combien est_ce",
    bounds_before="jusqu'à au_moins au_plus plus_de moins_de près_de presque moins",
    bounds_after="ou_plus ou_moins",
    range_words="à ou",
    per="par",
    units="""%=pour_cent s=seconde* h=heure* day=jour,jours week=semaine* month=mois
        year=an,ans,année* m=mètre* km=kilomètre* °=degré*""",
    scales="6=millions 9=milliard,milliards",
    approximations="environ",
    decimal_comma=True,
    months="janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    number_parser="fr",
)
SPANISH = Lexicon(
    name="spanish",
    markers="""el los las y fue pero muy hay sus están más también cuando donde había puede según
        ella ellos usted hasta""",
    weak_markers="la de del que en es un una por para con se su al lo está como",
    negations="nunca jamás nada nadie ningún ninguna ninguno tampoco",
    local_negations="sin",
    hedges="""quizá* tal_vez acaso puede* podría* debería* sería* habría* probabl* posibl* parec*
        aparent* supuest* presunt* rara_vez raramente a_veces a_menudo suele* generalmente
        normalmente casi apenas aproximadamente parcialmente intent* quer* quis* antigu* fals*
        erróne* rechaz* prohib* evit* impid* imped* dej* en_vez en_lugar imposible""",
    conditions="""si salvo a_menos siempre_que con_tal en_caso cuando mientras hasta antes después
        aunque pero sin_embargo o u a_pesar según""",
    limits="""solo solamente únicamente exclusivamente excepto menos más_de máximo mínimo dentro_de
        poco* poca* algun* ciert* vari* much* mayoría para""",
    attributions="""dij* dice* decir dicho afirm* neg* nieg* cree* crey* piens* pens* declar*
        asegur* escrib* pregunt* respond* acus* confes* cont* sostien* sostuv* inform* anunci*""",
    numbers="""cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce
        quince dieci* veint* treinta cuarenta cincuenta sesenta setenta ochenta noventa cien ciento*
        doscient* trescient* quinient* mil millón millones medio media mitad docena* doble""",
    pronouns="yo tú él ella ello ellos ellas nosotros usted ustedes su sus le les esto eso",
    fillers="el la los las un una y",
    questions="qué quién* cuándo dónde por_qué cómo cuál* cuánt*",
    bounds_before="hasta al_menos más_de menos_de como_máximo como_mínimo casi menos",
    bounds_after="o_más o_menos",
    range_words="a o",
    per="por",
    units="""%=por_ciento $=dólar* s=segundo* min=minuto* h=hora,horas day=día,días week=semana*
        month=mes,meses year=año,años m=metro,metros km=kilómetro* g=gramo* °=grado*""",
    scales="3=mil 6=millón,millones 9=mil_millones",
    approximations="unos unas aproximadamente",
    decimal_comma=True,
    months="""enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre
        diciembre""",
    number_parser="es",
)
ITALIAN = Lexicon(
    name="italian",
    markers="""che di è gli della delle degli dei nel nella sono alla anche più questo questa essere
        molto dalla sul sulla può hanno""",
    weak_markers="il la le un una per con del e si ha non lo al da",
    negations="niente nulla nessun nessuno nessuna senza neanche nemmeno neppure",
    local_negations="mai",
    hedges="""forse può possono potrebb* dovrebb* sarebb* avrebb* probabil* possibil* sembr* pare
        apparent* presunt* raramente talvolta a_volte spesso di_solito generalmente quasi appena
        circa parzialmente tent* cerc* vole* ex fals* erronea* rifiut* viet* evit* imped* smess*
        invece impossibile""",
    conditions="""se qualora purché a_meno salvo in_caso quando finché fino prima dopo mentre
        sebbene benché ma però tuttavia o oppure nonostante altrimenti""",
    limits="""solo soltanto solamente unicamente esclusivamente tranne eccetto almeno massimo minimo
        entro meno più_di poc* alcun* cert* molt* maggior_parte per""",
    attributions="""dic* disse* detto afferm* neg* secondo cred* pens* ritien* dichiar* sostien*
        scri* chie* rispo* accus* confess* raccont* annunci*""",
    numbers="""zero uno due tre quattro cinque sei sette otto nove dieci undici dodici quindici
        vent* trent* quarant* cinquant* cento mille mila milion* miliard* mezz* metà doppio""",
    pronouns="io tu lui lei egli ella esso essa noi voi loro essi suo sua questo ciò",
    fillers="il lo la i gli le un una e poi",
    questions="chi che cosa quando dove perché come qual* quant*",
    bounds_before="fino_a almeno più_di meno_di al_massimo oltre quasi",
    bounds_after="o_più o_meno",
    units="""%=per_cento $=dollari s=secondi min=minuti h=ora,ore day=giorno,giorni
        week=settiman* month=mese,mesi year=anno,anni m=metri km=chilometr* g=grammi °=gradi""",
    scales="3=mila 6=milione,milioni 9=miliardo,miliardi",
    approximations="circa",
    decimal_comma=True,
    months="""gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre
        dicembre""",
    number_parser="it",
)
PORTUGUESE = Lexicon(
    name="portuguese",
    markers="não uma um é são foi com em ao aos pelo pela muito também ele ela você seu sua há os",
    weak_markers="o a de do da dos das que e para por se na as mais está",
    negations="não nem nenhum nenhuma ninguém sem",
    false_negations="no",
    hedges="""talvez pode* deveria* seria* teria* prova* possív* possiv* parec* aparent* supost*
        alegad* raramente às_vezes frequentemente geralmente normalmente quase mal cerca_de
        aproximadamente parcialmente tent* quis* queria* antig* fals* recus* proib* evit* imped*
        deix* em_vez impossível""",
    conditions="""se caso salvo a_menos desde_que contanto quando enquanto até antes depois após
        embora mas porém contudo ou apesar senão""",
    limits="""só somente apenas unicamente exclusivamente exceto menos mais_de máximo mínimo
        dentro_de pouc* algu* cert* vári* muit* maioria para""",
    attributions="""diz* disse* dito afirm* neg* segundo de_acordo acredit* pens* ach* declar*
        escrev* pergunt* respond* acus* confess* cont* inform* anunci*""",
    numbers="""zero dois duas três quatro cinco seis sete oito nove dez onze doze treze quinze vinte
        trinta quarenta cinquenta cem cento mil milh* bilh* meio meia metade dúzia* dobro""",
    pronouns="eu tu ele ela nós eles elas você vocês seu sua lhe isto isso",
    fillers="o a os as um uma e",
    questions="quem que quando onde por_que como qual quais quant*",
    bounds_before="até pelo_menos mais_de no_máximo no_mínimo quase",
    bounds_after="ou_mais ou_menos",
    units="%=por_cento day=dia,dias month=mês year=ano,anos km=quilômetro* g=grama* °=grau,graus",
    scales="6=milhão,milhões 9=bilhão,bilhões",
    approximations="cerca_de",
    decimal_comma=True,
    months="""janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro
        dezembro""",
    number_parser="pt",
)
DUTCH = Lexicon(
    name="dutch",
    markers="""het een van zijn niet voor naar ook wordt werd hij zij wij bij aan uit heeft deze
        maar""",
    weak_markers="de en is in op te dat die met er",
    negations="niet niets geen nooit nergens zonder",
    hedges="""misschien mogelijk* waarschijnlijk vermoedelijk wellicht schijn* lijk* leek zou zouden
        kan kunnen zelden soms vaak meestal doorgaans bijna nauwelijks amper ongeveer deels
        gedeeltelijk probeer* wilde* voormalig* vals* onterecht weiger* verbod* vermijd* voorkom*
        in_plaats onmogelijk""",
    conditions="""als indien mits tenzij wanneer zolang zodra totdat tot voordat nadat na terwijl
        hoewel maar echter of ondanks anders""",
    limits="""alleen slechts enkel* uitsluitend behalve minstens hoogstens maximaal minimaal binnen
        minder meer_dan weinig sommige bepaalde veel meeste per bij voor""",
    attributions="""zei* zeg* gezegd beweer* ontken* volgens geloof* denk* dacht* verklaar* schreef
        schrijft vroeg* vraag* antwoord* beschuldig* vertel* meld*""",
    numbers="""nul twee* drie* vier* vijf* zes* zeven* acht negen* tien elf twaalf twintig dertig
        veertig honderd* duizend* miljoen* miljard* half halve helft dubbel*""",
    pronouns="ik jij je u hij zij ze het wij we hem haar hen hun dit",
    fillers="de het een en",
    questions="wie wat wanneer waar waarom hoe welk* is zijn heeft kan",
    bounds_before="minstens hoogstens meer_dan minder_dan maximaal minimaal bijna",
    bounds_after="of_meer of_minder",
    range_words="tot",
    units="%=procent h=uur day=dag,dagen week=weken month=maand,maanden year=jaar °=graden",
    scales="6=miljoen 9=miljard",
    approximations="ongeveer",
    decimal_comma=True,
    months="""januari februari maart april mei juni juli augustus september oktober november
        december""",
    number_parser="nl",
)
RUSSIAN = Lexicon(
    name="russian",
    script="CYRILLIC",
    markers="""что это этого этот эта он она они был была были было как его ее её только если или
        из от мы вы ты уже когда очень чтобы который которые после также может всех""",
    weak_markers="и в с к на не по для я но у о",
    negations="не ни нет никогда никто ничто ничего нигде нельзя без",
    negating_affixes="не",
    hedges="""может могут мог* возможно вероятно наверно* кажется казал* якобы будто видимо вроде бы
        редко иногда часто обычно почти едва чуть вряд около примерно частично пыта* попыта* хоте*
        бывш* ложн* ошибочн* отказ* запре* избе* переста* вместо невозможн*""",
    conditions="""если ли когда пока при после до перед хотя но однако или либо иначе несмотря
        в_случае""",
    limits="""только лишь исключительно кроме за_исключением менее более минимум максимум в_течение
        в_пределах мало немног* некотор* несколько мног* большинств* для при среди""",
    attributions="""сказ* говор* заяв* утвержд* отриц* счита* дума* полага* по_словам по_мнению
        согласно пиш* писал* написал* спрос* ответ* обвин* призна* сообщ* рассказ*""",
    numbers="""ноль один одна одно одного два две двух три трех четыр* пят* шест* семь семи восем*
        восьм* девят* десят* двадцат* тридцат* сорок* сто ста двести тысяч* миллион* миллиард*
        половин* дважды вдвое""",
    pronouns="я ты он она оно мы вы они его ее их ему ей им меня мне нас нам это",
    fillers="и",
    questions="кто что когда где почему зачем как* сколько разве неужели",
    bounds_before="до не_менее не_более более менее свыше больше меньше почти минус",
    bounds_after="и_более или_более и_старше",
    range_words="до или",
    units="""%=процент* ₽=руб* $=доллар* s=секунд* min=минут* h=час,часа,часов day=день,дня,дней
        week=недел* month=месяц* year=год,года,году,лет mm=мм cm=см m=м,метр* km=км,километр*
        mg=мг g=грамм* kg=кг,килограмм* ml=мл l=л,литр* °=градус*""",
    scales="3=тыс,тысяч,тысячи 6=млн,миллион,миллиона,миллионов 9=млрд,миллиарда,миллиардов",
    approximations="около примерно",
    decimal_comma=True,
    months="""января,январь,январе февраля,февраль,феврале марта,март,марте апреля,апрель,апреле
        мая,май,мае июня,июнь,июне июля,июль,июле августа,август,августе сентября,сентябрь,сентябре
        октября,октябрь,октябре ноября,ноябрь,ноябре декабря,декабрь,декабре""",
)

EUROPEAN = (GERMAN, FRENCH, SPANISH, ITALIAN, PORTUGUESE, DUTCH, RUSSIAN)
