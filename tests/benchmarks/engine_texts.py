"""The texts that the engine's rows read."""

import base64
import string
from itertools import cycle, islice, pairwise
from random import Random

ENGLISH = (
    "Thanks for getting back to us so quickly. The committee met on Tuesday and went through the "
    "draft line by line, which took longer than anyone had planned. Most of the discussion was "
    "about whether the new schedule leaves enough room for training, and several people felt it "
    "does not. We would like to keep the current supplier for another year while the warehouse "
    "moves, then ask for fresh quotes in the spring. If that sounds reasonable, I will write up a "
    "short summary for the board and circulate it before Friday. "
)
FRENCH = (
    "Merci d’avoir répondu si vite. Le comité s’est réuni mardi et a relu le projet ligne à ligne, "
    "ce qui a duré plus longtemps que prévu. La discussion a porté sur le calendrier\u00a0: "
    "laisse-t-il assez de place à la formation\u00a0? Nous préférons garder le même fournisseur "
    "jusqu’à l’été, le temps de déménager l’entrepôt. "
)
CHINESE = (
    "感谢您这么快回复我们。委员会周二开会，逐行审阅了草案，花的时间比预想的要长。"
    "大部分讨论集中在新的日程是否为培训留出了足够的余地，有几位同事认为还不够。"
    "我们希望在仓库搬迁期间继续使用现有的供应商，明年春天再重新询价。您觉得这样可以吗？"
)
JAPANESE = (
    "早速のご返信をありがとうございます。委員会は火曜日に開かれ、草案を一行ずつ確認しました。"
    "議論の中心は、新しいスケジュールで研修の時間が十分に取れるかどうかという点でした。"
    "倉庫の移転が終わるまでは今の取引先との契約を続け、春に改めて見積もりを取りたいと考えています。"
)
VALUES = [
    "maria.lindqvist@example.com",
    "415-555-0142",
    "4012888888881881",
    "536-22-8741",
    "172.16.40.9",
]

# How many bytes, and how many values among them.
SIZES = {"200 B": (200, 2), "4 KB": (4_000, 5), "200 KB": (200_000, 250)}


def repeated(text, length):
    return (text * (length // len(text) + 1))[:length]


def with_values(prose, size, count):
    """About `size` bytes of UTF-8, with the values evenly spread."""
    values = list(islice(cycle(VALUES), count))
    room = size - sum(len(value) + 2 for value in values)
    text = repeated(prose, size).encode()[:room].decode(errors="ignore")
    step = len(text) // count
    cuts = [_end_of_word(text, index * step) for index in range(1, count)]
    pieces = [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]
    return "".join(f"{piece} {value} " for piece, value in zip(pieces, values, strict=True))


def _end_of_word(text, index):
    return max(index, text.find(" ", index, index + 20))


def keywords(count):
    random = Random(1)
    return [
        "".join(random.choices(string.ascii_lowercase, k=random.randint(6, 12)))
        for _ in range(count)
    ]


def customers(count):
    """Only the name of its column tells a phone number from an id."""
    number = Random(1).randrange
    rows = (
        f"{number(10**6, 10**7)},Leeds,{number(2 * 10**9, 9 * 10**9)},12.50\n" for _ in range(count)
    )
    return "id,city,phone,total\n" + "".join(rows)


def sales(count):
    number = Random(1).randrange
    rows = (
        f"| {number(1990, 2027)} | ${number(10**7):,} | {number(10**5)} | {number(1000) / 10}% |\n"
        for _ in range(count)
    )
    return "| Year | Revenue | Units | Share |\n|---|---|---|---|\n" + "".join(rows)


def awkward(length):
    random = Random(length)
    return {
        "digits": "".join(random.choices(string.digits, k=length)),
        "one letter": "a" * length,
        "base64": base64.b64encode(random.randbytes(length)).decode()[:length],
        "a@a@a@": repeated("a@", length),
        "a key that never ends": "sk-proj-" + repeated("Ab3x", length),
    }
