"""A quotation may be spelt otherwise only where its words stay the same. Model-labelled."""

import pytest

pytestmark = pytest.mark.both

SAME = [
    ("ذَهَبَ الطَّالِبُ إِلَى السُّوقِ", "ذهب الطالب إلى السوق"),
    ("ذَهَبَ الطَّالِبُ إِلَى السُّوقِ", "ذَهب الطّالب الى السوق"),
    ("أعلنت الإدارة موعد العطلة", "اعلنت الادارة موعد العطلة"),
    ("بدأ بنـــاء الجســـر اليومـ", "بدأ بناء الجسر اليوم"),
    ("הַיֶּלֶד אָכַל תַּפּוּחַ בַּגַּן", "הילד אכל תפוח בגן"),
    ("فردا نامه‌ها را می‌فرستم", "فردا نامه ها را می فرستم"),
    ("فردا نامه ها را می فرستم", "فردا نامه‌ها را می‌فرستم"),
    ("فردا نامه‌ها را می‌فرستم", "فردا نامهها را میفرستم"),
    ("سفارش ۴۸۲۷ ارسال شد", "سفارش 4827 ارسال شد"),
    ("Зелёный чайник стои́т на полке", "Зеленый чайник стоит на полке"),
    ("İSTANBUL ILIK BİR ŞEHİR", "istanbul ılık bir şehir"),
    ("यह ज़रूरी काग़ज़ है", "यह जरूरी कागज है"),
    ("BU KIR ÇOK GÜZEL", "bu kır çok güzel"),
    ("Bu millî bir konu", "BU MİLLÎ BİR KONU"),
    ("IT IS SAID THAT ERDOĞAN IS IN İZMİR", "it is said that Erdoğan is in İzmir"),
    ("In Şanlıurfa, prices doubled overnight", "in Şanlıurfa, prices doubled overnight"),
    ("Die Straße ist sehr breit", "Die Strasse ist sehr breit"),
    ("I'VE SEEN IT TWICE", "i've seen it twice"),
    ("وأعلنت الوزارة بالأمس النتائج", "واعلنت الوزارة بالامس النتائج"),
    ("این خانهٔ پدر من است", "این خانه پدر من است"),
    ("این خانۀ پدر من است", "این خانه پدر من است"),
    ("على از مدرسه برگشت", "علی از مدرسه برگشت"),
    ("علي از مدرسه برگشت", "علی از مدرسه برگشت"),
    ("كان الكتاب في البيت", "کان الکتاب فی البیت"),
    ("昨日リンゴを三つ買った", "昨日りんごを三つ買った"),
]
DIFFERENT = [
    ("قَتَلَ الرجل في السوق", "قُتِلَ الرجل في السوق"),
    ("قتل الرجل في السوق", "قُتِلَ الرجل في السوق"),
    ("في السوق سأل الرجل", "في السوق سال الرجل"),
    ("قال إن الرجل هنا", "قال أن الرجل هنا"),
    ("سلم على الرجل هنا", "سلم علي الرجل هنا"),
    ("هذه كتابة الرجل هنا", "هذه كتابه الرجل هنا"),
    ("הוא סֵפֶר טוב מאוד", "הוא סַפָּר טוב מאוד"),
    ("فردا نامه را نمی‌فرستم", "فردا نامه را می فرستم"),
    ("من نمی‌فرستم نامه را فردا", "فرستم نامه را فردا"),
    ("سفارش ۴۸۲۷ ارسال شد", "سفارش 4828 ارسال شد"),
    ("وزن الدواء هو ٣٫٥", "وزن الدواء هو 3"),
    ("Они знают всё давно", "Они знают все давно"),
    ("Они знают все давно", "Они знают всё давно"),
    ("Там старый за́мок стоит", "Там старый замо́к стоит"),
    ("Это мой новый дом", "Это мои новый дом"),
    ("Bu sınır çok önemli", "Bu sinir çok önemli"),
    ("Bu sinir çok önemli", "Bu sınır çok önemli"),
    ("BU SİNİR ÇOK ÖNEMLİ", "bu sınır çok önemli"),
    ("यह है उसका राज़", "यह है उसका राज"),
    ("उसने कमरा सजा दिया", "उसने कमरा सज़ा दिया"),
    ("वह घर में पड़ा है", "वह घर में पडा है"),
    ("BU KIR ÇOK GÜZEL", "bu kir çok güzel"),
    ("bu kir ve toz", "BU KIR VE TOZ"),
    ("Dağın ardı yeşil. KIR ATLAR ORADA", "kir atlar orada"),
    ("ONUN ADI KIR ATLI OLARAK GEÇER", "onun adi kir atli olarak geçer"),
    ("Bitte nur in Maßen trinken", "Bitte nur in Massen trinken"),
    ("THIS IS THE END OF IT", "thıs ıs the end of ıt"),
    ("هناك فأر في القدر", "هناك فار في القدر"),
    ("هناك فأران في البيت", "هناك فاران في البيت"),
    ("جاء المدير وأحد العمال", "جاء المدير واحد العمال"),
    ("هذا مآل الرجل هنا", "هذا مال الرجل هنا"),
    ("هذه آثار الرجل هنا", "هذه اثار الرجل هنا"),
    ("سلم على الرجل هنا", "سلم علی الرجل هنا"),
    ("كان علی الباب في الليل", "كان علي الباب في الليل"),
    ("Той ѝ каза истината", "Той и каза истината"),
    ("昨日ガスを三つ買った", "昨日かすを三つ買った"),
]


@pytest.mark.parametrize(("source", "quoted"), SAME)
def test_the_same_words_verify(make_corpus, source, quoted):
    [quote] = make_corpus({"a.txt": f"{source}.\n"}).verify(f"“{quoted}”").quotes
    assert quote.status == "normalized"


@pytest.mark.parametrize(("source", "quoted"), DIFFERENT)
def test_other_words_do_not(make_corpus, source, quoted):
    [quote] = make_corpus({"a.txt": f"{source}.\n"}).verify(f"“{quoted}”").quotes
    assert not quote.verified
