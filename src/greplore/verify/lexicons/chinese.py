"""Chinese, modern and classical. Entries are simplified, and match either script."""

from greplore.verify.lexicons.lexicon import Lexicon

CHINESE = Lexicon(
    name="chinese",
    script="CJK",
    negations="不 没 无 非 未 勿 莫 毋 弗 否 别 甭 冇 唔",
    hedges="""可能 也许 或 大概 大约 约 似 好像 仿佛 差点 差一点 险些 几乎 恐 疑 偶 有时 往往 通常
        一般 很少 极少 罕 鲜有 难 稍 略 基本 大致 大抵 据 估计 预计 计划 打算 试图 企图 想 欲 希望
        假装 曾 原本 应该 理论上 拒 禁 忌 避免 防止 停止 失败 误 假 伪 谣 暂 未必 庶 殆 盖""",
    conditions="""如果 若 如 倘 假如 假使 要是 只要 一旦 万一 除非 前提 条件 情况下 的话 取决 须
        必须 虽 但 然而 却 即使 尽管 否则 之后 之前 以后 以前 时 者 苟 设 则 待 俟""",
    limits="""只 仅 唯 惟 独 除 限 至少 至多 最多 最少 以上 以下 以内 之内 以外 超过 部分 有些 某些
        少数 多数 个别 每""",
    limit_pattern=r"[在对于][^,。;]{1,12}(?:身上|中|下|内|期间|来说|而言)|对于|针对|凭|\A的",
    attributions="""说 曰 云 称 谓 言 认为 以为 表示 指出 声称 宣称 承认 否认 相信 觉得 怀疑 问 答
        告诉 写道 报道 指控 主张 传闻 听""",
    numbers="零 〇 一 二 两 三 四 五 六 七 八 九 十 百 千 万 亿 半 倍 廿 卅",
    pronouns="我 你 您 他 她 它 我们 你们 他们 她们 它们 咱们 其 之 此 这 那 彼 吾 余 汝 尔",
    third_persons="他 她 它 他们/她们/它们",
    titles="该 这 那 本",
    editorial="原文如此",
    questions="吗 呢 乎 么 何 谁 哪 岂 焉 奚 孰 怎 几 是否 多少 耶 欤 邪 否 安 曷 胡",
    bounds_before="至少 至多 最多 最少 超过 不超过 不到 不足 少于 多于 大于 小于 高于 低于 零下 负",
    bounds_after="以上 以下 以内 之内",
    range_words="至 到",
    units="""¥=元,日元,人民币 $=美元 €=欧元 £=英镑 s=秒 min=分钟 h=小时,个小时
        day=天,个工作日,工作日 week=周,星期,个星期
        month=个月 year=年,岁 mm=毫米 cm=厘米 m=米 km=公里,千米 mi=英里 m²=平方米 km²=平方公里
        μg=微克 mg=毫克 g=克 kg=公斤,千克 ton=吨 ml=毫升 l=升 °C=摄氏度 °=度 W=瓦 kW=千瓦""",
    scales="3=千 4=万,萬 6=百万,百萬 7=千万,千萬 8=亿,億 12=万亿,萬億",
    approximations="约 大约 近 将近 超过 逾",
    labels="第 步骤",
    source_code="如下 代码 定义 中",
    lengths="字 个字 句话",
    own_code="你可以 您可以 建议 可以改 改成 改为 替换 修改后 示例 伪代码 试试",
)
