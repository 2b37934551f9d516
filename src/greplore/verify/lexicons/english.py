"""English."""

from greplore.verify.lexicons.lexicon import Lexicon

ENGLISH = Lexicon(
    name="english",
    markers="""the and that with this from they their them there these those have were been being
        which who whom whose what when where while would could should shall his him she you your
        our its into upon very then than but about after before because between through during
        each any some such only other again must does did not if""",
    weak_markers="is in for at on was are as it be will can may had has or of by he we her to an",
    negations="""no not never none nor neither nothing nobody nowhere noone cannot without nay
        naught nought nevermore hardly scarcely barely non dont doesnt didnt isnt wasnt arent werent
        couldnt wouldnt shouldnt hasnt havent hadnt aint""",
    negation_pattern=r"n ?'t\b|\bne'er\b",
    negating_affixes="non un in im ir il dis anti mis a less free n't 't",
    hedges="""may might could can would should ought perhaps maybe possibl* probabl* likely unlikely
        presum* apparent* seem* appear appears appeared alleg* suppos* purport* reported* reputed*
        ostensibl* arguabl* conceivabl* potential* rarely seldom sometimes occasional* often usually
        generally typically normally commonly frequently infrequent* mostly mainly largely partly
        partial* somewhat slight* marginal* relatively fairly almost nearly roughly approximate*
        virtually practically tend tends tended in_theory theoretical* hypothetical* in_principle
        in_part on_average at_times at_first initially formerly former once used_to uncertain*
        unclear* unconfirmed unproven unverified doubt* questionabl* suspect* estimat* expect*
        predict* forecast* propos* plan plans planned planning intend* hope* hoping wish* want*
        try tries tried trying attempt* threaten* pretend* imagin* dream* about_to so_called
        fail* refus* declin* unable incapable impossible unwilling reluctant* avoid* prevent*
        stop stops stopped ceas* quit forbid* forbade prohibit* ban bans banned lack* absen*
        false* wrong* mistaken* erroneous* incorrect* untrue fake* myth* far_from anything_but
        instead rather_than opposite contrary against unsafe illegal* unlawful* neglect* omit*
        forget* forgot* preliminary tentative* provisional* temporar* risk chance""",
    conditions="""if unless provided providing assuming whether when whenever until till while
        whilst as_long_as so_long_as in_case in_the_event on_condition condition* subject_to
        depend* contingent pending otherwise else lest although though albeit despite in_spite_of
        but however whereas yet or either after before wherever where upon_request with_permission
        with_approval with_consent requir*""",
    limits="""only solely exclusively merely just alone except* exclud* excluding save_for
        apart_from aside_from other_than barring besides at_least at_most up_to within limit*
        restrict* maximum minimum max min more_than less fewer least few little some several
        certain most many much minority majority part_of portion fraction per beyond below
        under exceed* so_far to_date for_now eligible qualif* selected""",
    limit_pattern=r"""(?x) \b (?: for | among(?:st)? | during | outside | regarding ) \ \w
        | \b (?: in | on | with | from | by ) \  (?! (?:the|an?|this|that|my|your|his|her|its|our
            |their|me|you|him|it|us|them|which|whom|fact|short|turn) \b ) \w
        | \b (?: at | to ) \  (?! (?:the|an?|my|your|his|her|its|our|their) \b )
            (?:\w+\ )? (?: \w{2,}[^\Wisu]s | children | people | (?:wo)?men ) \b
        | \A \ ? (?: who | whose | which | that ) \ \w""",
    new_subject_pattern=r"""(?x) (?: ; | \b (?: and | because | so | since ) ) \  (?:then\ )?
        (?: (?:the|an?|my|your|his|her|its|our|their) \ \w | (?:i|you|he|she|we|they) \b )
        [\w ]* \Z""",
    aside_openers="a an the who whose which",
    attributions="""say says said saying tell tells told telling state states stated stating claim*
        deny denies denied denying denial argu* assert* insist* maintain* contend* suggest*
        believ* belief* think thinks thought thinking feel feels felt fear fears feared assum*
        report reports reporting write writes wrote written according_to accus* admit* confess*
        testif* swear swears swore declar* announc* ask asks asked asking answer* repli* reply
        respond* cried shout* whisper* exclaim* remark* added noted observed warn* promis* quot*
        quoth saith rumo* heard hear hears opinion in_the_view consider* regard* deem* reject*
        disput* refut* disprov* dismiss* question* wonder* speculat* guess* joke* joking lied
        explain* conclud* recall* mention* imply implies implied complain* critics""",
    numbers="""zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
        fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty
        ninety hundred hundreds thousand thousands million millions billion billions trillion dozen
        dozens half halves quarter quarters third thirds fourth fifth tenth twice thrice double
        triple percent first second""",
    pronouns="""i me my mine myself we us our ours ourselves you your yours yourself he him his
        himself she her hers herself it its itself they them their theirs themselves this these
        those thou thee thy thine ye here there""",
    third_persons="""he/him/his/himself she/her/hers/herself it/its/itself
        they/them/their/theirs/themselves""",
    titles="mr mrs ms miss dr sir",
    fillers="a an the and then that",
    editorial="""sic emphasis_added emphasis_mine emphasis_in_original italics_added
        citation_omitted citations_omitted footnote_omitted""",
    vowel_changes="""sing/sang/sung ring/rang/rung sink/sank/sunk drink/drank/drunk swim/swam/swum
        begin/began/begun run/ran come/came become/became give/gave sit/sat win/won get/got
        know/knew grow/grew throw/threw draw/drew write/wrote drive/drove ride/rode rise/rose
        hold/held fall/fell man/men woman/women""",
    questions="""who whom whose what when where which why how is are was were am do does did can
        could will would shall should may might must have has had isn aren wasn don doesn didn won
        hast hath art dost doth""",
    bounds_before="""up_to at_least at_most more_than less_than fewer_than greater_than no_more_than
        not_more_than no_less_than not_less_than no_fewer_than over under above below within almost
        nearly minus negative maximum_of minimum_of in_excess_of upwards_of as_many_as as_much_as
        as_few_as as_little_as""",
    bounds_after="""or_more or_less or_fewer or_older or_younger or_higher or_lower or_above
        or_below or_over or_under or_longer or_greater and_over and_above and_under and_below and_up
        and_older at_most at_least below_zero""",
    range_words="to or through",
    per="per",
    units="""%=percent,per_cent,pct pp=percentage_point* $=dollar*,usd,bucks €=euro,euros,eur
        £=gbp,pounds_sterling ¥=yen,yuan,jpy,cny,rmb ₹=rupee*,inr ¢=cent,cents
        ms=millisecond*,msec s=second,seconds,sec,secs min=minute,minutes,mins h=hour,hours,hr,hrs
        day=day,days,business_day*,working_day*,calendar_day* week=week,weeks,wk,wks
        month=month,months year=year,years,yr,yrs decade=decade* century=century,centuries
        mm=millimet* cm=centimet* m=meter,meters,metre,metres km=kilomet*,kms inch=inch,inches
        ft=foot,feet yd=yard,yards mi=mile,miles acre=acre,acres ha=hectare*
        m²=square_met*,sq_m km²=square_kilomet*,sq_km ft²=square_feet,square_foot,sq_ft
        mi²=square_mile*,sq_mi m³=cubic_met*
        μg=microgram*,mcg,ug mg=milligram* g=gram,grams,gramme* kg=kilogram*,kilo,kilos,kgs
        ton=ton,tons,tonne,tonnes oz=ounce*,fl_oz,fluid_ounce* lb=pound,pounds,lbs
        ml=millilit* l=liter,liters,litre,litres gal=gallon* pint=pint,pints qt=quart,quarts
        cup=cup,cups tsp=teaspoon* tbsp=tablespoon*
        °C=degrees_celsius,degrees_centigrade,degrees_c,celsius
        °F=degrees_fahrenheit,degrees_f,fahrenheit °=degree,degrees,deg kn=knots
        mph=miles_per_hour,miles_an_hour km/h=kph,kmh,kilometers_per_hour,kilometres_per_hour
        W=watt,watts kW=kilowatt,kilowatts MW=megawatt,megawatts GW=gigawatt,gigawatts
        mW=milliwatt* kWh=kilowatt_hour* V=volt,volts A=amp,amps,ampere* Hz=hertz kHz=kilohertz
        MHz=megahertz GHz=gigahertz kcal=calorie*,kilocalorie*,cal
        B=byte,bytes KB=kilobyte* MB=megabyte* GB=gigabyte* TB=terabyte* px=pixel,pixels""",
    scales="2=hundred 3=thousand 5=lakh 6=million,mn 7=crore 9=billion,bn 12=trillion,tn",
    amounts="0.5=half 0.25=quarter 12=dozen 2=twice,both,couple",
    months="""january,jan february,feb march,mar april,apr may june,jun july,jul august,aug
        september,sept,sep october,oct november,nov december,dec""",
    number_parser="en",
    approximations="""about around approximately approx roughly nearly almost over under above below
        some circa more_than less_than fewer_than close_to at_least up_to upwards_of""",
    labels="""step steps passage passages line lines page pages section sections chapter part item
        option figure fig table note point source document question paragraph phase method example
        case tip reason rule number no""",
    lengths="word words sentence sentences paragraph paragraphs",
    own_code="""you_could you_might you_may you_would you_should you_ll you_d you_need you_can_use
        you_can_call you_can_write you_can_do you_can_run you_can_add you_can_set you_can_change
        you_can_pass you_can_also you_can_override we_could i_would i_d i_suggest i_recommend
        i_propose i_changed i_added i_removed i_replaced could_be should_be would_be would_look
        would_become suggested proposed my_own my_example example_usage usage_example hypothetical*
        pseudocode pseudo_code sketch simplified something_like to_fix the_fix a_fix fixed_version
        corrected updated modified revised refactored how_to change_it change_this replace_it""",
    own_code_openers="""try consider change replace rewrite refactor add create update write run use
        call put set make instead alternatively to""",
    source_code="""from in here contains reads has have shows says defines defined implemented
        implementation is looks code source""",
)
