"""The languages that are written in Latin letters. Of two that fit a text, the first is taken."""

import re

from greplore.text.languages.language import Language


def _turkish_spellings(word: str) -> list[str]:
    """A word's vowels are all back or all front, and its endings are known only if they agree."""
    word = re.sub("(?<=[aeiou])g(?=[aeiou])", "ğ", re.sub("(?<=m[iu])s", "ş", word))
    return [word.replace("i", "ı"), word.replace("o", "ö").replace("u", "ü")]


LATIN = (
    Language(
        name="english",
        codes="en",
        function_words="""a about after all also am an and any are as at be been before being
            between both but by can could did do does doing during each for from had has have having
            he her here hers him his how i if in into is it its many me might more most much must my
            no nor not of on or other our s shall she should so some such t than that the their them
            then there these they this those through to too under until up upon us very was we were
            what when where which while who whom whose why will with would you your""",
        months="""january,jan february,feb march,mar april,apr may june,jun july,jul august,aug
            september,sep,sept october,oct november,nov december,dec""",
        date="{month} {d}, {y}",
    ),
    Language(
        name="german",
        codes="de",
        function_words="""aber als am an auch auf aus bei das dass dem den der des die ein eine
            einem einen einer er es fur hat ich im in ist mit nach nicht oder sich sie sind und vom
            von wann war warum was welche wer werden wie wird wo zu zum zur""",
        letters="äöüß",
        links="s es n en e er",
        digraphs="äae öoe üue",
        months="""januar,jan februar,feb marz april,apr mai juni juli august,aug september,sept
            oktober,okt november,nov dezember,dez""",
        date="{d}. {month} {y}",
    ),
    Language(
        name="french",
        codes="fr",
        function_words="""a au aux avec ce ces cette comment d dans de des du elle en est et il ils
            je l la le les mais ne nous ou par pas pour pourquoi qu quand que quel quelle qui quoi
            sa se ses son sont sur un une vous""",
        letters="àâæçéèêëîïôœùûüÿ",
        accented_endings="é ée és ées ité ités ière ières èrent",
        months="""janvier,janv fevrier,fevr mars avril,avr mai juin juillet,juil aout septembre,sept
            octobre,oct novembre,nov decembre,dec""",
    ),
    Language(
        name="spanish",
        codes="es",
        function_words="""a al como con cual cuando de del donde el ella en es esta este fue ha la
            las lo los mas no para pero por que quien se son su sus un una y""",
        letters="áéíñóúü",
        accented_endings="ía ían ías íamos ió ará arán ería",
        months="""enero,ene febrero,feb marzo,mar abril,abr mayo,may junio,jun julio,jul agosto,ago
            septiembre,sept octubre,oct noviembre,nov diciembre,dic""",
        date="{d} de {month} de {y}",
    ),
    Language(
        name="italian",
        codes="it",
        function_words="""a al alla che chi come con cosa da dei del della di dove e gli ha i il in
            la le ma nel non per perche quale quando si sono su un una""",
        letters="àèéìòù",
        accented_endings="ità erà irà erò",
        months="""gennaio,gen febbraio,feb marzo,mar aprile,apr maggio,mag giugno,giu luglio,lug
            agosto,ago settembre,set ottobre,ott novembre,nov dicembre,dic""",
    ),
    Language(
        name="portuguese",
        codes="pt",
        function_words="""a ao as com como da das de do dos e ela ele em foi mais na nao no o onde
            os para por qual quando que quem sao se um uma""",
        letters="áâãàçéêíóôõú",
        accented_endings="ção ções ável ância ência ências ará arão",
        months="""janeiro,jan fevereiro,fev marco,mar abril,abr maio,mai junho,jun julho,jul
            agosto,ago setembro,set outubro,out novembro,nov dezembro,dez""",
        date="{d} de {month} de {y}",
    ),
    Language(
        name="dutch",
        codes="nl",
        function_words="""aan als bij dat de die een en er het hij hoe ik in is maar met naar niet
            of ook op te van voor waar waarom wanneer was wat welke wie zijn""",
        letters="éèëïöü",
        links="s en e er",
        months="""januari,jan februari,feb maart,mrt april,apr mei juni,jun juli,jul augustus,aug
            september,sep oktober,okt november,nov december,dec""",
    ),
    Language(
        name="swedish",
        codes="sv",
        function_words="""ar att av de den det en ett for fran han har hon hur i inte jag med men
            nar och om pa som till vad var varfor vem vilken""",
        letters="åäöé",
        links="s e",
        digraphs="åaa äae öoe",
        endings="en et ets",
        months="""januari,jan februari,feb mars april,apr maj juni juli augusti,aug september,sep
            oktober,okt november,nov december,dec""",
    ),
    Language(
        name="danish",
        codes="da",
        function_words="""af at blev den der det efter eller en er et for fra har hvad hvem hvilken
            hvor hvordan hvorfor hvornar i ikke jeg kan med og om pa sig skal som til ud""",
        letters="æøåé",
        links="s e",
        digraphs="åaa øoe",
        months="""januar,jan februar,feb marts,mar april,apr maj juni,jun juli,jul august,aug
            september,sep oktober,okt november,nov december,dec""",
        date="{d}. {month} {y}",
    ),
    Language(
        name="norwegian",
        codes="no nb nn",
        function_words="""av at ble den det eller en er et etter for fra har hva hvem hvilken hvor
            hvordan hvorfor i ikke jeg kan med nar og om pa seg skal som til ut""",
        letters="æøåé",
        links="s e",
        digraphs="åaa øoe",
        months="""januar,jan februar,feb mars april,apr mai juni juli august,aug september,sep
            oktober,okt november,nov desember,des""",
        date="{d}. {month} {y}",
    ),
    Language(
        name="finnish",
        codes="fi",
        function_words="""ei etta han ja jos joka kanssa kuin kuinka kuka kun miksi mika milloin
            missa miten mita mutta myos ole oli on ovat se sen tai tama voi""",
        letters="äöå",
        links="n",
        months="""tammikuuta,tammi helmikuuta,helmi maaliskuuta,maalis huhtikuuta,huhti
            toukokuuta,touko kesakuuta,kesa heinakuuta,heina elokuuta,elo syyskuuta,syys
            lokakuuta,loka marraskuuta,marras joulukuuta,joulu""",
        date="{d}. {month} {y}",
    ),
    Language(
        name="estonian",
        codes="et",
        function_words="""aga ei et ja ka kas kes kui kuidas kus miks millal mis ning oli oma on see
            seda selle voi""",
        letters="äöõüšž",
        months="""jaanuar,jaan veebruar,veebr marts aprill,apr mai juuni juuli august,aug
            september,sept oktoober,okt november,nov detsember,dets""",
        date="{d}. {month} {y}",
    ),
    Language(
        name="polish",
        codes="pl",
        function_words="""ale co czy dla dlaczego do gdzie i jak jaki jest kiedy kto ktora ktore
            ktory lub na nie o od oraz po przez sie sa tego to w z za ze""",
        letters="ąćęłńóśźż",
        accented_endings="ów ą ę ał ała ało ały ił iła ać ić eć ując ający ność",
        months="""stycznia,sty lutego,lut marca,mar kwietnia,kwi maja,maj czerwca,cze lipca,lip
            sierpnia,sie wrzesnia,wrz pazdziernika,paz listopada,lis grudnia,gru""",
    ),
    Language(
        name="czech",
        codes="cs",
        function_words="""a ale co do jak jako je jsem jsme jsou k kde kdo kdy ktera ktere ktery na
            nebo neni o od po pro proc pri s se to u v ve z za ze""",
        letters="áčďéěíňóřšťúůýž",
        accented_endings="ách ám ům ích ím ími ího ímu ých ým ými ého ému ěmi ové",
        months="""ledna,led unora,uno brezna,bre dubna,dub kvetna,kve cervna,cvn cervence,cvc
            srpna,srp zari,zar rijna,rij listopadu,lis prosince,pro""",
        date="{d}. {month} {y}",
    ),
    Language(
        name="slovak",
        codes="sk",
        function_words="""a aj ako ale alebo co do je k kde kedy kto ktora ktore ktory na nie o od
            po pre preco pri s sa sme su to v vo z za zo ze""",
        letters="áäčďéíĺľňóôŕšťúýž",
        stemmer="",
        endings="""a e i o u y ou om ov mi ami ach och am ovi ej ych ym ymi eho emu ia ie iu iach
            iam""",
        months="""januara,jan februara,feb marca,mar aprila,apr maja,maj juna,jun jula,jul
            augusta,aug septembra,sep oktobra,okt novembra,nov decembra,dec""",
        date="{d}. {month} {y}",
    ),
    Language(
        name="serbian",
        codes="sr hr bs",
        function_words="""ali bi da gde gdje i ili iz je kada kako kao koja koje koji na nije od s
            sa se su sto sta tko u za zasto""",
        letters="čćđšž",
        months="""sijecnja,sij veljace,velj ozujka,ozu travnja,tra svibnja,svi lipnja,lip srpnja,srp
            kolovoza,kol rujna,ruj listopada,lis studenoga,stu prosinca,pro""",
        date="{d}. {month} {y}",
    ),
    Language(
        name="hungarian",
        codes="hu",
        function_words="""a az azt csak egy es ez ezt hogy hogyan hol is kell ki meg mely melyik mi
            miert mikor mint nem vagy van volt""",
        letters="áéíóöőúüű",
        accented_endings="""ból ből ról ről tól től nál nél ért ként höz ök ön át ét ának ének ában
            ében ából éből ára ére ával ével áról ák ék ákat éket""",
        months="""januar,jan februar,febr marcius,marc aprilis,apr majus,maj junius,jun julius,jul
            augusztus,aug szeptember,szept oktober,okt november,nov december,dec""",
        date="{y}. {month} {d}",
    ),
    Language(
        name="romanian",
        codes="ro",
        function_words="""al ale care cand ce cine cu cum de din este fost in la mai nu o pe pentru
            sau sa se sunt si un unde unei unui""",
        letters="ăâîșțşţ",
        accented_endings="ă ează ește ății ăți ări ării ările ărilor",
        months="""ianuarie,ian februarie,feb martie,mar aprilie,apr mai iunie,iun iulie,iul
            august,aug septembrie,sept octombrie,oct noiembrie,nov decembrie,dec""",
    ),
    Language(
        name="catalan",
        codes="ca",
        function_words="""a al amb aquest aquesta com d de del dels el els en es i l la les no on
            per pero quan que qui son un una""",
        letters="àçéèíïòóúü",
        months="""gener,gen febrer,febr marc abril,abr maig juny juliol,jul agost,ag setembre,set
            octubre,oct novembre,nov desembre,des""",
        date="{d} de {month} de {y}",
    ),
    Language(
        name="turkish",
        codes="tr",
        function_words="""ama bir bu cok da daha de degil gibi hangi icin ile ise kadar kim mi mu
            nasil ne neden nedir nerede olan olarak su ve veya""",
        letters="çğıöşüâîû",
        respell=_turkish_spellings,
        months="""ocak,oca subat,sub mart,mar nisan,nis mayis,may haziran,haz temmuz,tem agustos,agu
            eylul,eyl ekim,eki kasim,kas aralik,ara""",
    ),
    Language(
        name="lithuanian",
        codes="lt",
        function_words="""apie ar arba bet buvo i ir is kad kada kai kaip kas kodel kur kuris nuo su
            tai yra""",
        letters="ąčęėįšųūž",
        accented_endings="ė ės ėje ėms ėmis ėse ų ių ą ę į",
        months="""sausio,saus vasario,vas kovo,kov balandzio,bal geguzes,geg birzelio,birz
            liepos,liep rugpjucio,rugp rugsejo,rugs spalio,spal lapkricio,lapkr gruodzio,gruod""",
        date="{y} m. {month} {d}",
    ),
    Language(
        name="basque",
        codes="eu",
        function_words="""baina bat da dago dira du edo ere eta ez hau noiz nola non nor zen zer
            zergatik""",
        letters="ñ",
        endings="a ak an ean ko eko ra era tik etik ren aren ari",
    ),
    Language(
        name="irish",
        codes="ga",
        function_words="""ag agus an ar ata bhi cad cathain ce conas go is le na nach ni sa se seo
            si sin ta""",
        letters="áéíóú",
        accented_endings="aí í aíocht íocht",
        endings="a e ai i anna acha",
        prefixes="m g n bh b d t h",
        months="""eanair,ean feabhra,feabh marta aibrean,aib bealtaine,beal meitheamh,meith iuil
            lunasa,lun mean_fomhair,mfomh deireadh_fomhair,dfomh samhain,samh nollaig,noll""",
    ),
    Language(
        name="indonesian",
        codes="id",
        function_words="""adalah akan apa atau bagaimana dalam dan dari dengan di ini itu kapan ke
            mana mengapa pada siapa tidak untuk yang""",
        prefixes="di ke me mem men meng ber ter pe pem pen peng per",
        months="""januari,jan februari,feb maret,mar april,apr mei juni,jun juli,jul agustus,agu
            september,sep oktober,okt november,nov desember,des""",
    ),
    Language(
        name="esperanto",
        codes="eo",
        function_words="""al de el en estas estis kaj ke kial kiam kie kiel kio kiu kun la ne por
            sed tio""",
        letters="ĉĝĥĵŝŭ",
    ),
    Language(
        name="sesotho",
        codes="st",
        function_words="""ba bona eng empa ha ho hobane hore jwang ka kae ke le mang neng sa tsa wa
            ya""",
        prefixes="mo ba me le ma se di bo",
    ),
    Language(
        name="vietnamese",
        codes="vi",
        function_words="cac cho cua duoc gi khong khi la mot nao nay nhung o sao thi trong va voi",
        stemmer="",
        months="""thang_1,thg_1 thang_2,thg_2 thang_3,thg_3 thang_4,thg_4 thang_5,thg_5
            thang_6,thg_6 thang_7,thg_7 thang_8,thg_8 thang_9,thg_9 thang_10,thg_10 thang_11,thg_11
            thang_12,thg_12""",
        date="{d} {month}, {y}",
    ),
)
