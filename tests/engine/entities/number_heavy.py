"""Text full of numbers, none of them personal: logs, tables, invoices, code and CSV."""

import re
import uuid
from random import Random

# `#` is a digit, `%` a digit other than 0, and `^` a capital.
TEMPLATES = """
{date}T{time}.###Z INFO request_id={uuid} status=200 bytes=%###### took=%##.###ms
[{date} {time},###] worker-%# pid %#### rss=%######## offset %######### lag=%##
ts=17######## ts_ms=17########### ts_ns=17################# trace_id={hex32} span={hex16}
{day}/{month}/202# {time} job %###### finished with code # after %#### s
{day}.{month}.202# {time} Rechnung Nr. 202#-###### Betrag %.###.###,## €
{month}-{day}-202# {time} batch ####-####-## rows %,###,###
Invoice INV-202#-#####, PO %#########, net $%#,###.## tax $%,###.## due {date}
Order no. %##-#######-####### shipped, tracking 1Z###^^##########, parcel %###########
Commande n° %######### : %## ### ### € HT, soit +%,# pts sur 202#
订单号202#############，金额%####.##元，快递单号^^############
| %## | %,###,### | %#.# | -#.#### | %###.## | 20## |
%#  %###.##  %###.##  %#####  #.######  -%#.###
%## %## %## %## %## %## %## %##
%#####,{date},^^^-####,%#,%##.##,%########,0.################
{{"id": %#########, "lat": %#.#######, "lng": -%#.#######, "created": 16########}}
tensor([[ 0.####, -%.####,  %.####e-0#], [%#.####, 0.########, %.##e+0#]])
x = (seed * %######### + %####) // %#########; mask = 0x{hex16}; y = a[%::%]
commit {hex32}{hex8} Merge {hex8} into release/%.%#.# (%####)
Collecting pkg==%.%#.#.%# from pkg-%.#.%#-cp311-manylinux_2_##.whl sha256:{hex32}{hex32}
Mozilla/5.0 (Windows NT 10.0) Chrome/1##.0.0.0 Safari/537.36 build 10.0.%####.%###
ISBN 978-#-###-#####-#, doi:10.%###/j.cell.202#.##.###, arXiv:2###.#####, pp. %##-%##
-rw-r--r-- 1 app app %####### Mar {day} {time} dump-202#{month}{day}-######.sql
Population rose from %# ### ### in 19## to %## ### ### in 20## (+%#.#).
CVE-202#-##### affects versions %.#.# to %.%#.#; see RFC %###, section %.%.%.%
Flight ^^%### leaves {date} {time}, gate %#, seat %#^, booking ^^#^#^, ZIP #####-####
""".strip().splitlines()


def number_heavy_text(seed, count):
    random = Random(seed)
    return "\n".join(_fill(random, random.choice(TEMPLATES)) for _ in range(count))


def _fill(random, template):
    symbols = {"#": "0123456789", "%": "123456789", "^": "ABCDEFGHJKLMNPQRSTUVWXYZ"}
    line = _named(random, template)
    return re.sub("[#%^]", lambda symbol: random.choice(symbols[symbol[0]]), line)


def _named(random, template):
    day, month = f"{random.randint(1, 28):02}", f"{random.randint(1, 12):02}"
    return template.format(
        day=day,
        month=month,
        date=f"202#-{month}-{day}",
        time=":".join(f"{random.randrange(limit):02}" for limit in (24, 60, 60)),
        uuid=uuid.UUID(bytes=random.randbytes(16)),
        **{f"hex{size}": random.randbytes(size // 2).hex() for size in (8, 16, 32)},
    )
