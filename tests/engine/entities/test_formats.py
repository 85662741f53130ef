"""Each entity with a format of its own: what it finds, to the character, and its near misses."""

import pytest

from guardrails.engine.entities import ENTITIES
from tests.engine.entities.marked import assert_finds, lines

TABLES = {
    "email": r"""
        Write to «jane@example.com». Or «J.O'Neil+tag@Mail.Example.CO.UK»!
        «rené@société.fr», «иван@пример.рф», «a@example.xn--p1ai», «12345@163.com»
        '«jane@example.com»', "«jane@example.com»", <«jane@example.com»>, _«jane@example.com»_
        b'«jane@example.com»' and email=«jane@example.com»&x=1
        /q?to=«jane%2Bnews%40example.com»%2C«bo%40example.org»
        Dear%20«jane@example.com»
        {"a":"x\n«nina@example.com»\t«tom@example.com»\u003c«al@example.com»\u003e"}
        {"a":"«h\u00e9l\u00e8ne@example.org»"}
        «a@example.com»,«b@example.com»;«c@example.com»/«d@example.com»
        WHERE email LIKE '%«abel@example.com»%'
        راسلني على«jane@example.com»من فضلك 메일은«jane@example.com»입니다
        «jane\_doe@example.com» and «jane&#64;example.com»
        «jane@acme.com».pdf, «jane@corp.io».txt, /out/«jo@mail.acme.co.uk».tar.gz
        «jo@acme.com»_report.pdf, «jo@acme.com»-2026.log, «jo@163.com».2.json, «jo@a.xn--p1ai».txt
        app@2x.min.js, logo@2x.dark.png, app@latest.min.js, x@main.tar.gz, x@self.weight.view(2)
        «r&d@acme.com», «tom&jerry@acme.com», email=«r&d@acme.com», «jane%acme.com@relay.org»
        «list-jane=acme.com@lists.org», «SRS0=Hx4=TT=acme.de=jane@fwd.org», «jo+id=7@acme.com»
        From: <«first=last@acme.com»>, mailto:«a=b@acme.com» to=«bounce-7-jo=acme.de@lists.org»
        /q?a=1&to=«jane@acme.com»&cc=«jo.doe@acme.com»&«al@acme.com» /q?x=1&«bo@acme.com»
        q=a+b&to=«jane@acme.com» user.email=«jane+x@acme.com» url=git@github.com:acme/app.git
        /q?to=«ren%C3%A9%2Edoe%40acme.com» to%3D«jo%40acme.com»
        Write to «jane@acme.com.view» the file, or «jo@acme.com»(work)
        «jo\@acme.com» in Markdown
        see...«jane@example.com»...or not
        lodash@4.17.21, react@18.2.0.tgz, pkg@1.0.0-alpha.beta, @types/node@latest
        logo@2x.png, icon@3x.webp, getty@tty1.service, git@github.com:acme/app.git
        a@b.inverse(), root@localhost, @jane.doe, meet @ noon.today, w@x.transpose(0, 1), a@b
    """,
    "credit_card": r"""
        «4111111111111111», «4111 1111 1111 1111», «4111-1111-1111-1111», «4111.1111.1111.1111»
        «5555555555554444» «2223003122003222» «378282246310005» «6011111111111117»
        «3782 822463 10005», «3782 8224 6310 005», «3056 930902 5904», «3530111333300000»
        «6205 5000 0000 0000 004», «620550 0000000000004», «4222222222222»
        «4111  1111  1111  1111» and «4111 - 1111 - 1111 - 1111»
        «4111 1111 1111 1111» 12/28 123
        «4111111111111111» 12 28
        «4242 4242 4242 4242» 2 tickets
        2 «4111 1111 1111 1111»
        «4111 1111 1111 1111» «5555 5555 5555 4444»
        «4008 4111 1111 1111 1111»
        1234 «4111 1111 1111 1111»
        cc«4111111111111111», acc4111111111111111, «4111111111111111».0, 4111111111111111.05
        x.com/a/status/4541224074165512694 but «4541224074165512694», /«4111111111111111»
        Card for this order: «4111111111111111». Pay the total: «4111 1111 1111 1111»
        %B«4111111111111111»^DOE/JANE^2812, or cc«4111111111111111»
        7,«4111111111111111»,12/28
        «4111111111111111»⏎«5555555555554444»⏎«378282246310005»
        «4111 1111 1111 1111»⏎«5555 5555 5555 4444»⏎
        {"a":"\u0022«4111111111111111»\u0022\n«4111 1111 1111 1111»"} pay%20«4111111111111111»
        card «9999999999999995», Kreditkartennummer: «500000000009», 卡号«9999999999999995»
        card «4111 1111⏎1111 1111» and card «41111111 11111111»
        9999999999999995, 500000000009, 4111 1111 1111 1112, card 0000 0000 0000 0000
        0.4111111111111111, 4111111111111111.25, 94111111111111111111, x4111111111111111
        order 4111111111111111, trace_id=4111111111111111, IMEI 490154203237518
        Transaction ID 4111111111111111, request_id=4111111111111111
        1773481204555 1773481204555123 4006381333931
        4111⏎1111⏎1111⏎1111
        ?n=«4111+1111+1111+1111»&m=«4111%201111%201111%201111», not 4111%201111%201111%201112
        ?q=card+«4111+1111+1111+1111» and ?card=«4111+ 1111 1111 1111»
        Total\u003c/td\u003e\u003ctd\u003e«4111111111111111», order%3Cbr%3E«4111111111111111»
        <td>«4111&nbsp;1111&nbsp;1111&nbsp;1111»</td> "«4111\u00a01111\u00a01111\u00a01111»"
    """,
    "ssn": r"""
        «412-55-0187», «412 55 0187», SSN «412550187», ssn=«412.55.0187», SSN«412-55-0187»
        {"social_security_number": "«412550187»"} and Social Security #: «987-65-4321»
        Her social is «412.55.0187»; the tin weighs 412550187 mg
        SSNs: «412550187», «412550188»
        社会安全号码是«412550187»。
        {"a":"id\n«412-55-0187»"} ssn-«412-55-0187»
        412550187, 000-12-3456, 666-12-3456, 900-12-3456, 412-00-0187, 412-55-0000
        412550187 is my score, and «412550187» is my SSN
        ssn: «412550187».0
        S.S.N.: «412550187», Social #: «412 - 55 - 0187», ?id=«412%2055%200187»
        Ana Lima «412550187» (SSN)
        PO-412-55-0187, 1-412-55-0187, 412-55-0187-3, order 412-55-0187, 12 412 55 0187 9
        SSN on file, invoice 412550187
    """,
    "ip": r"""
        «10.0.0.1».443 > «10.0.0.2».22: Flags [S], and 10.0.0.1.443 alone
        nvidia-cublas-cu12==12.1.3.1 but remote==«52.14.99.201» and ip==«12.1.3.1»
        «10.0.0.1», «8.8.8.8»:53, «192.168.1.0»/24, http://«172.16.0.9»/a, «192.168.001.010»
        «10.0.0.1»-«10.0.0.9», IP«10.1.2.3», «10.0.0.1».54321 > «10.0.0.2».8080
        {"a":"from\n«10.0.0.1»"} tcp/«1.2.3.4» server-«8.8.4.4»
        After the upgrade «52.14.9.201» stopped answering.
        «::1», «fe80::1»%eth0, [«2001:db8::1»]:443, «2001:db8::»/32, «::ffff:192.0.2.1»
        «2001:db8:0:0:0:0:2:1», «64:ff9b::192.0.2.33», «0:0:0:0:0:ffff:192.0.2.1», «FD00::A»
        addr:«2606:4700:4700::1111»: refused
        1.250.000.000 Euro, 256.1.1.1, 1.2.3, 1.2.3.4.5, v1.2.3.4, 1.3.6.1.4.1.311, 1.2.3.4a
        version 4.2.0.17, AssemblyVersion("1.0.0.0"), "version": "10.2.3.4", Section 3.1.2.4
        Chrome/120.0.0.0, opencv-python==4.8.0.76, netty-4.1.2.3.jar
        27.4.2.4 Class ios_base⏎## 4.1.2.3 Errors⏎2.2.1.4. MS-DOS⏎  // 23.3.4.3 iterators
        As described in 27.4.2.4, and see 3.2.1.4.
        «8.8.8.8» Google⏎«10.1.2.3» Router⏎«52.14.9.201» Web⏎«5.9.12.7» GET http://«5.9.12.7» Up
        libz.so.1.2.3.4, tk (8.6.11.1-1) unstable, Policy 0.12.0.0, hosts («10.0.0.1»-5) are up
        Upgrade the box at «23.20.14.5» today
        ~[app.jar:1.2.3.4] d="M0 .5.5.2.2"
        Linux 5.15.167.4-microsoft-standard, 1.2.0.1-beta, «5.9.12.7»-static
        nvidia-cudnn-cu12-9.1.0.70, root@web-prod01-«3.15.22.104», see «5.188.206.14»-final.pcap
        app,version⏎web,1.2⏎The logs say that the connection was refused, «3.15.22.104» is down
        Still on the old version:⏎a few of them, or so they tell us in the other team⏎«3.16.22.104»
        Package  Version   Mirror⏎cublas   12.4.5.8  none at all⏎cufft    11.2.1.3  «5.9.12.8»
        Upgraded from 2.1.0.4 to 2.1.0.7
        web01   «18.2.3.200»⏎web02   «3.8.12.7»⏎  bastion («3.8.12.201»)
        std::vector, a::b, dead::beef, Face::add, x[::1], x[::2], x[1::2], x[2000::2], f :: a
        10:30:45, 00:1a:2b:3c:4d:5e, 43:51:43:a1:b5:fc:8b:b7:0a:3a:a9:b1:0f:66:73:a8
    """,
    "mac_address": r"""
        «00:1A:2B:3C:4D:5E», «a4-83-e7-12-34-56», «a483.e712.3456», MAC:«00:11:22:33:44:55»
        mac_address=«A483E7123456», HWaddr «10-11-22-33-44-55»
        a483e7123456, 26-03-14-10-30-00, 1234.5678.9012, 00:1a:2b:3c:4d
        43:51:43:a1:b5:fc:8b:b7:0a:3a:a9:b1:0f:66:73:a8
    """,
    "iban": r"""
        «DE89370400440532013000», «de89 3704 0044 0532 0130 00», IBAN«DE89370400440532013000»
        iban«DE89370400440532013000»
        «BE71 0961 2345 6769» «NL91 ABNA 0417 1643 00» BIC ABNANL2A
        «IT60 X054 2811 1010 0000 0123 456», «ES91 2100 0418 45 0200051332»
        IBAN: «DE89 3704 0044 ⏎0532 0130 00»
        «CH93 0076 2011 6238 5295 7»
        «MT84 MALT 0110 0001 2345 MTLC AST0 01S» and «DE 89 3704 0044 0532 0130 00»
        {"a":"pay\n«GB82WEST12345698765432»"}
        Flight AT5179 leaves 2024-12-14
        DE88370400440532013000, DE8937040044053201300, DE893704004405320130001, US12345678901234567
    """,
    "bitcoin_address": r"""
        «1BvBMSEYstWetqTFn5Au4m4GFg7xJaNVN2», «3J98t1WpEZ73CNmQviecrnyiWrnqRhWNLy»
        «bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4», «BC1QW508D6QEJXTDG4Y5R3ZARVARY0C5XW7KV8F3T4»
        1BvBMSEYstWetqTFn5Au4m4GFg7xJaNVN3, bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t5
    """,
    "us_itin": "«912-70-1234», ITIN «912701234», ITIN «912.70.1234»; not 912701234 or 912-93-1234",
    "us_npi": "NPI: «1234567893»; not 1234567893 or NPI 1234567890",
    "uk_nino": """
        «AB 12 34 56 C», «AB123456C», my NI number is «qq123456c»
        NI number «AB-12-34-56-C», NINO «ab.12.34.56.c»
        AB-12-34-56-C, QQ123456C, AB123456E, GB123456A, at 12 34 56 a
    """,
    "uk_nhs": "NHS number «943 476 5919», nhs_no=«9434765919»; not 943 476 5919 or NHS 9434765918",
    "fr_nir": """
        «2 95 10 99 126 111 93», numéro de sécurité sociale «295109912611193»
        NIR «2-95-10-99-126-111-93», NIR «2951099126111/93»
        NIR «2 95 10 99 126 111 / 93», NIR «253072b07300470», NIR «2 95 10 99 126 111» clé 93
        2 95 10 99 126 111
        2.95109912611193, 295109912611193, 2 95 10 99 126 111 94
    """,
    "it_fiscal_code": """
        «RCCMNL83S18D969H», «rccmnl83s18d969h», «RCC MNL 83S18 D969H»; not RCCMNL83S18D969A
        «RCC-MNL-83S18-D969H», «RCCMNL 83 S 18 D969 H», cf «rcc mnl 83s18 d969h»
    """,
    "es_dni": """
        «54362315K», «54.362.315-K», «X2482300W», dni «54362315 k»; not 54362315Z
        DNI«54362315K», «X-2.482.300-W», «X2.482.300W», «X.2482300.W», «X 2482300 W»
        DNI «54 362 315 K», DNI «54362315 - K», N.I.E. «x-2482300-w», DNI «2.482.300-W»
        2.482.300W, 54 362 315 K, nie wiem, ile to 2 482 300 w sumie
    """,
    "de_tax_id": """
        Steuer-ID: «36 574 261 809»; not 36574261809 or Steuernummer 36574261890
        IdNr «36/574/261/809», IdNr «36.574.261.809», Steuer-ID «365 742 618 09»
    """,
    "nl_bsn": """
        Mijn BSN is «111222333», bsn «1112.22.333»; not 111222333 or BSN 111222334
        BSN«111-222-333», BSN «11 12 22 333», BSN «1112-22-333»
    """,
    "pl_pesel": "PESEL «44051401359», PESEL «440514 01359»; not 44051401359 or PESEL 44051401358",
    "br_cpf": """
        «390.533.447-05», CPF «39053344705»; not 39053344705 or 390.533.447-06
        CPF«39053344705», CPF «390 533 447 05», CPF «390 533 447-05», C.P.F. «390.533.447/05»
        cpf «390.533.447.05», cpf «390-533-447-05», cpf «390.533.447 - 05»
        390 533 447 05, 390 533 447-05
    """,
    "ca_sin": """
        «130-692-544», SIN «130 692 544», SIN «046454286»; not 130 692 544 or 130-692-545
        The SIN on her form reads «130692544» and my sin is «046454286», S.I.N. «130 692 544»
        math.sin(130692544) y sin embargo 130692544
    """,
    "in_aadhaar": """
        «2341 2341 2346», आधार «234123412346»; not 234123412346 or 2341 2341 2347
        Aadhaar «2341.2341.2346»
        uid=234123412346, 2020 2021 2022, 2023 2024 2025, 2015 2016 2017
        2341 2341 2346 1234 and 1234 2341 2341 2346
    """,
    "in_pan": """
        «ACUPA7085R», not ABCDE1234F; PAN «acupa7085r», PAN «ACUPA 7085 R», PAN «ACUPA-7085-R»
        Pan sales 2024 a record
    """,
    "jp_mynumber": """
        «6214 9832 0257»、マイナンバーは«621498320257»です。
        1000 2000 3000、2000 3000 4000、621498320257、6214 9832 0258
    """,
    "kr_rrn": """
        «971013-1019901», 주민등록번호는 «9710131019902»입니다.
        «971013 - 1019901», 주민번호 «971013.1019902»
        9710131019902, 971313-1019902, run 240102-1234560
        Born in 2021: «210305-3123450». Issued anew: 주민번호 «971013-1234560»
    """,
    "cn_resident_id": """
        王芳«11010519491231002X»，身份证«110105 19491231 002x»，110105194912310021
        身份证号«110105194912310011», id_card=«110105194912310011»
        身份证«110105 1949 1231 0011»，身份证«110105-19491231-0011»
        张三 «110105194912310011»
        订单号 110105194912310011
        The counter reads 110105194912310011
    """,
}
EXAMPLES = [(entity, marked) for entity, table in TABLES.items() for marked in lines(table)]


@pytest.mark.parametrize(("entity", "marked"), EXAMPLES)
def test_values_are_found_and_near_misses_left(entity, marked):
    assert_finds(marked, entity)


def test_every_entity_has_a_table():
    covered_elsewhere = {name for name, each in ENTITIES.items() if each.group == "secret"}
    assert {*TABLES, "phone", *covered_elsewhere} == set(ENTITIES)


def test_an_accent_may_be_a_combining_mark():
    assert_finds("«he\u0301le\u0300ne@example.org»", "email")
    assert_finds("te\u0301le\u0301phone : «612345678»", "phone")


def test_a_value_may_follow_a_colour_code():
    assert_finds("\x1b[32m«10.0.0.1»\x1b[0m \x1b[1;31m«jo@example.com»\x1b[0m", "ip", "email")


@pytest.mark.parametrize(
    ("entity", "reserved", "real"),
    [
        ("email", "jo@mail.example.com", "jo@notexample.com"),
        ("email", "jo@shop.test", "jo@test.com"),
        ("ip", "127.0.0.1", "10.0.0.1"),
        ("ip", "2001:db8::1", "2001:db9::1"),
        ("ip", "203.0.113.7", "203.000.113.007"),
        ("phone", "+1 415 555 0132", "+1 415 556 0132"),
        ("phone", "07700 900123", "07700 910123"),
        ("mac_address", "ff:ff:ff:ff:ff:ff", "ff:ff:ff:ff:ff:fe"),
        ("mac_address", "00-00-5E-00-53-1C", "00-00-5E-00-54-1C"),
    ],
)
def test_reserved_values_are_told_from_real_ones(entity, reserved, real):
    assert ENTITIES[entity].is_reserved(reserved)
    assert not ENTITIES[entity].is_reserved(real)
