"""Secrets are assembled when the tests run, so that none stands whole in the repository."""

import json
import re
import string
from random import Random

import pytest

from guardrails.engine.entities import ENTITIES
from tests.engine.entities.marked import assert_finds, lines, masking

SECRETS = tuple(name for name, entity in ENTITIES.items() if entity.group == "secret")
ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "u": string.ascii_letters + string.digits + "-_",
    "b": string.ascii_letters + string.digits + "+/",
    "h": "0123456789abcdef",
    "C": string.ascii_uppercase + "234567",
    "d": string.digits,
}


def fill(template):
    """`<a36>` becomes 36 characters of the alphabet `a`."""
    random = Random(template)
    return re.sub(
        r"<([aubhCd])(\d+)>",
        lambda slot: "".join(random.choices(ALPHABETS[slot[1]], k=int(slot[2]))),
        template,
    )


KEYS = {
    "api_key_openai": "sk-<a48> sk-proj-<u156> sk-svcacct-<u120> sk-admin-<u90> sk-<h32> sk-<u22>",
    "api_key_anthropic": "sk-ant-api03-<u93>AA sk-ant-oat01-<u95>",
    "api_key_google": "AIza<u35> GOCSPX-<u28> ya29.<u120>",
    "api_key_openrouter": "sk-or-v1-<h64>",
    "api_key_groq": "gsk_<a52>",
    "api_key_xai": "xai-<a80> xai-<a9>_<a70>",
    "api_key_perplexity": "pplx-<a48>",
    "huggingface_token": "hf_<a34> api_org_<a34>",
    "replicate_token": "r8_<a37>",
    "langsmith_key": "lsv2_pt_<h32>_<h10>",
    "holdback_key": "sk-hb-<u43> hb-pat-<u64>",
    "aws_access_key": "AKIA<C16> ASIA<C16>",
    "api_key_bedrock": "ABSK<b126>== bedrock-api-key-<b400>",
    "digitalocean_token": "dop_v1_<h64>",
    "databricks_token": "dapi<h32> dapi<h32>-2",
    "supabase_key": "sbp_<h40> sbp_oauth_<h40> sb_secret_<a22>_<a8>",
    "vault_token": "hvs.<u90> hvs.<a24>.<a5> hvb.<u130>",
    "github_token": "ghp_<a36> gho_<a36> github_pat_<a22>_<a59> ghs_<d7>_eyJ<u33>.eyJ<u300>.<u86>",
    "gitlab_token": "glpat-<u20> glrt-<u20> GR1348941<u20> glpat-<u40>.01.<h9>",
    "slack_token": "xoxb-<d12>-<d13>-<a24> xapp-1-A<C10>-<d13>-<h64> "
    "hooks.slack.com/services/T<C10>/B<C10>/<a24>",
    "discord_webhook": "discord.com/api/webhooks/<d19>/<u68> "
    "discord.com/api/v10/webhooks/<d19>/<u68>",
    "telegram_bot_token": "<d10>:AA<u33>",
    "stripe_key": "sk_live_<a99> rk_test_<a24> whsec_<a32>",
    "shopify_token": "shpat_<h32> shprt_<h32>",
    "sendgrid_key": "SG.<u22>.<u43>",
    "twilio_key": "SK<h32> SK0A1B<h28>",
    "npm_token": "npm_<a36>",
    "pypi_token": "pypi-AgEIcHlwaS5vcmc<u150>",
    "rubygems_key": "rubygems_<h48>",
    "docker_token": "dckr_pat_<u27>",
    "atlassian_token": "ATATT3<u177>=0A1B2C3D",
    "linear_key": "lin_api_<a40>",
    "notion_token": "ntn_<d11><a35>",
    "jwt": "eyJ<u33>.eyJ<u80>.<u43> eyJ<u17>.eyJ<u40> eyJ<u40>..<u16>.<u90>.<u22>",
    "private_key": "AGE-SECRET-KEY-1<C58> LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVkt<b198>==",
}
VALUES = [(entity, key) for entity, keys in KEYS.items() for key in keys.split()]
PLACES = [
    "{}",
    "It is {}. Rotate it.",
    '{{"a":"x\\n{}\\n"}}',
    '{{"a":"\\u0022{}\\u0022"}}',
    "?key%20{}&a",
    "密钥{}已停用",
    "`{}`",
    "API_KEY={}\n",
]

IN_CONTEXT = {
    "aws_secret_key": r"""
        aws_secret_access_key = «<b40>»
        {"SecretAccessKey": "«<b40>»"}
        AKIA<C16>,«<b40>»
        AWS Secret Access Key [None]: «<b40>»⏎AWS Secret Access Key [****************aB/1]: «<b40>»
        ["aws_secret_access_key:\n«<b40>»", "SecretAccessKey\t«<b40>»"]
        <b40>
    """,
    "azure_key": r"""
        AccountName=logs;AccountKey=«<b86>==»;EndpointSuffix=core.windows.net
        https://logs.example.net/a?sv=2022-11-02&sig=«<a20>%2B<a22>%3D»&sp=r and ?sig=short
        The app signs in with «<a3>8Q~<u34>».
    """,
    "url_password": r"""
        postgres://app:«hunter2»@db.internal:5432/app and redis://:«<a20>»@cache
        mongodb+srv://app:«p@ss:w0rd%21»@cluster0.example.net/?retryWrites=true
        {"a":"amqp://guest:«guest»@rabbit","b":"jo@example.com"}
        postgres://app:«Zx9/<a12>+k=»@db and http://localhost:5173/node/modules@latest
        postgres://app:«p@ss/w0rd»@db/app, mysql://app:«a/b@c!»@db.internal:3306/app
        amqp://app:«x@y/z@1/2»@10.0.0.7 and redis://a:«b1c2»@cache/0,redis://c:«d3e4»@cache/1
        https://jo:«hunter2»@npm.acme.com/@acme/app@1.2 http://jo:«hunter2»@localhost/a@b
        https://jo:«hunter2»@db:8080/?to=jo@acme.com http://localhost:5173/@fs/app@1/x
        postgres://jo:«p@ss.word/1»@db.host/x https://jo:«p@ss.word/1»@git.acme.com/a.git
        postgres://jo:«a/b»@db mysql://jo:«12/34ab!»@db/x redis://:«/abc!1»@cache:6379
        postgres://jo:«p@ss:w/o,rd»@db/x postgres://jo:«1234?ab»@db postgres://jo:«it's/1@x»@db
        postgres://jo:«p@ss/x?y=1»@db.host/x postgres://jo:«s3cr3t»@db/x?user=jo@acme.com
        ('postgres://jo:«s3cr3t»@db/x','jo@acme.com') postgres://jo:«s3cr3t»@db/x请联系jo@acme.com
        {"url":"postgres:\/\/jo:«p@ss\/1»@db\/x\njo@acme.com","b":"mysql://jo:«ab\\cd»@db"}
        git+https://jo:«hunter2»@github.com/a/b.git@main https://jo:«hunter2»@cdn.io/logo@2x.png
        jo:«S3c/r@t:1»@tcp(db:3306)/app and jo:%s@tcp(db)/app and jo:password@tcp(db)/app
        postgres://app:«Xk9')q2Lm»@db/app "%v:%v@tcp(%v)/%v" http://localhost:8080#/user/@me
        jdbc:oracle:thin:scott/«T1g@r»@db:1521:orcl and sqlplus -S scott/«T1ger»@orcl
        https://«7<a39>»@github.com/acme/app.git and https://jo@github.com/acme/app.git
        postgres://db:5432/app?user=jo@acme.com oci://registry:5000/app@sha256:<h64>
        file://C:/Users/jo@acme/x ssh://git@github.com:acme/app.git@v1 http://[::1]:80/@jo
        http://localhost:$PORT/users/jo@acme.com http://web:8080/users/jo@acme.com
        postgres://app:${DB_PASSWORD}@db, mysql://user:password@host, https://u:<password>@host
        http://localhost:8080?to=jo@example.com, https://example.com:443/@jo, ssh://git@host:22
    """,
    "bearer_token": r"""
        curl -H "Authorization: Bearer «<a32>»" https://example.com
        {"Authorization": "Basic «dXNlcjpodW50ZXIy»"}
        authorization: token «<h40>».
        Authorization: Bot «<a26>.<a6>.7<u37>»⏎Authorization: Api-Key «<a8>.7<a31>»
        Authorization: «7<a39>»⏎header.Set("Authorization", "Basic «dXNlcjpodW50ZXIy»")
        Authorization: SSWS «7<a39>». Authorization: DeepL-Auth-Key «7<h31>»:fx
        Authorization: OAuth2 «7<a39>»⏎authorization: negotiate «7<b39>==»
        Authorization: SCRAM-SHA-256 «7<a39>»⏎Authorization: SharedAccessSignature «7<a39>»
        Authorization: «7<a19>» sent_with_every_request_since_2024
        Authorization: «7<a11>..<a24>»⏎Bearer «7<a11>..<a24>»
        ["Authorization:\n«7<a26>»", "Authorization:\tBasic «dXNlcjpodW50ZXIy»"]
        headers["Authorization"] = "Basic «dXNlcjpodW50ZXIy»"; 'Authorization' => 'Key «7<a20>»'
        Authorization: AWS4-HMAC-SHA256-EXTENDED x, authorization: required_for_all_requests
        {"auths": {"registry.example.com": {"auth": "«am86aHVudGVyMmh1bnRlcg==»"}}}
        _auth=«am86aHVudGVyMmh1bnRlcg==»⏎{"auth": "ClientKeyStore"}⏎use_auth = BasicCredential
        Cookie: theme=dark; _ga=GA1.2.1234567890.1234567890; sessionid=«7<a31>»; lang=en
        Set-Cookie: JSESSIONID=«7<h31>»; Path=/⏎Cookie: PHPSESSID=«7<a25>»
        {"Cookie": "connect.sid=«s%3A<a24>.<a30>»; _shop_session=«7<a40>%3D»"}
        Cookie: sessionid=YOUR_SESSION_ID_1_HERE; session=expired; sid=${SESSION_ID_FOR_USER_1}
        a = 1; session=requests2.sessions.Session(); run(session_id=default_session_2026)
        Bearer $TOKEN, Bearer YOUR_API_KEY_HERE, Bearer {token}, Bearer <access-token>
        Bearer authentication needs bearer responsibilities; the bearer token-based scheme
    """,
    "secret_assignment": r"""
        DB_PASSWORD=«hunter»⏎API_TOKEN=«<a24>»⏎DEBUG=true⏎
        export CLIENT_SECRET="«<u30>»"
        SECRET_KEY = '«django-insecure-a(b)c#1$x&9!q»'
        MAILGUN_KEY=«<h32>» SMTP_PASS=«Tr0ub4dor&3»
        {"password": "«correct\"horse»", "user": "jo", "apiKey": "«<a20>»"}
        {"file":"DB_PASSWORD=«<a12>»\nTOKEN=\"«<a20>»\"\n"}
        db:⏎  password: «supersecret»⏎  POSTGRES_PASSWORD: «Swordfish»⏎
        Server=db;User Id=sa;Password=«Swordfish»;Encrypt=true
        /login?user=jo&password=«swordfish»&access_token=«<a30>»&next=/
        mysql --password=«swordfish» and connect(password="«swordfish»")
        config["api_key"] = "«<h32>»"
        DB_PASSWORD=«john.doe(42)x»⏎TOKEN = some_variable⏎digest = password = base64.b16encode(x)
        My password is «hunter2» and my API key is «<a32>» but the password is wrong!
        passphrase = "«correct horse battery staple»"
        "password": "«ab"cd ef1»
        The private key is extractable. API_KEY: `x-${name}-api-key`
        **Password:** «Tr0ub4dor» or password: `«swordfish»`
        PASSWORD=«pässwörd&!x;y» && TOKEN=$CI_TOKEN2; {"token": 0.123456789012}
        password: str = "«swordfish»"; const apiKey: string = '«<a20>»'
        SECRET_KEY='«x!9@#k$2 (z)q»'⏎ACCESS_TOKEN = "access_token"
        <password>«swordfish»</password> <apiKey>«<a20>»</apiKey> <password>${db.pass}</password>
        <add key="ApiKey" value="«<a20>»"/> {"name": "DB_PASSWORD", "value": "«swordfish»"}
        - name: DB_PASSWORD⏎  value: «swordfish»⏎- name: API_TOKEN⏎  valueFrom: secretKeyRef
        define('DB_PASSWORD', '«Tr0ub4dor»'); fields = ["password", "password2", "token", "email"]
        ("authtoken", "0001_initial"), ("password", "username"), the password "field" is empty
        CREATE USER a WITH PASSWORD '«swordfish»'; CREATE USER b IDENTIFIED BY '«swordfish»';
        deploy --token «<a20>» --db-password «Tr0ub4dor» and the --password option
        mysql -u root -p«swordfish» shop; sshpass -p «swordfish» ssh db; mysql -p shop
        curl -u admin:«swordfish» https://example.com
        docker run -u 1000:1000 -p 8080:80 --user app:staff web; mkdir -p build; find . -print
        Passwort: «Tr0ub4dor» 密码：«Tr0ub4dor»。mot de passe : «Tr0ub4dor» пароль: «Tr0ub4dor»
        Passwort: vergessen? "contraseña": "Contraseña"
        SECRET_KEY = b"«<a20>»"; password = r'«swordfish»'; JWT_SECRET=«shhhh1»
        DB_PASSWORD_PROD=«swordfish» API_KEY_2=«<a20>» PASSWORD_MIN_LENGTH=1024
        password                   = "«swordfish»"⏎Ocp-Apim-Subscription-Key: «<h32>»
        ENV DB_PASSWORD «Tr0ub4dor»⏎machine example.com login jo password «Tr0ub4dor»
        The password for the admin account is «Tr0ub4dor» but the password for Jo is wrong
        {"secret": "projects/123/secrets/db", "SECRET": "arn:aws:secretsmanager:eu-west-1:1"}
        My password: «Hunter2!»
        user: jo pass: «swordfish1»⏎login: jo⏎pass: «swordfish»⏎
        pw: «hunter2», PW=«Tr0ub4dor» and the wifi pass: «Hunter2!» {"pass": "«hunter2»"}
        DB_PASSWORD=«ab1\cd2ef» A_PASSWORD=«ab1'cd2ef» B_PASSWORD="«+Xk7pQ2mzz»" password=f'{pw}'
        api_key: «+7aB<b36>»⏎url = "?password="+pass1Encoded+"&a=1"
        Uid=sa;Pwd={«p@ss;w0rd»};Database=x and Password=«p@ss.word/1»;Database=x
        host=db user=jo password=«swordfish» dbname=x
        [client]⏎password=«swordfish»⏎spring.datasource.password=«swordfish»⏎    password=entered⏎
        Username: jo⏎Password: «Swordfish»⏎
        Password:⏎«Sw0rdfish!»⏎| Password | «Xk7#pQ2m» |⏎Password (temporary): «Xk7#pQ2m»
        My password is «Sunshine!» and my password is WRONG, password: «John.Doe1985»
        I changed my password to «hunter22», then the password has been set to «Xk7#pQ2m».
        Log in with the password «Xk7#pQ2m», or password **«Tr0ub4dor»**.
        Mein Passwort lautet «Sommer2024!» Mon mot de passe est «Soleil2024». Senha é «Verao2024»
        我的密码是«Abc12345»，密码为«123456»。パスワードは«Abc12345»です 비밀번호는 «Abc12345»입니다
        密码：«123456»，请登录。password: «abc123»；请登录。密码是«123456！»对（密码：«abc123456）»
        密码：«xQzTrPwKb7，order» 12 password: «mexRcYqYtU，order» 12 密码是«123456，IP»是内网的
        密码是«abc123456（»初始密码）。password是«Summer2024（admin）» (password: «abc123456)»
        密码是«Summer2024,again»。密码：«Li@2024，github.com»上的 password: «abc123，username»是jo
        password：«abc123456（»初始）pw: «Summer2024（admin）» password = getSha256(salt)
        Passwort是«hxiBaVzER»；Kennwort是«Sommer2024»
        密码 VARCHAR2(50)，密码是sha256(salt)。{password:hash2,user} login(password=password1)
        Мой пароль «Leto2024» не работает. Пароль — «Leto2024». 密钥：«aB7cD8<a26>»
        كلمة المرور: «Abc12345» şifre: «Abc12345» mật khẩu: «Abc12345» पासवर्ड: «Abc12345»
        API key «a1b2c3<a26>» fails. Invalid API key provided: «a1b2c3<a26>».
        --next-token a1b2c3<a26>, the token ERC20TransferHelperLibrary, token 0x<h40>
        'пароль' => '«qwerty123»', 密码 := "«abc12345»"⏎密码: str = "«abc12345»"
        пароль: "«Лето2024»"⏎ŞİFRE: «Abc12345»⏎CREDENTİALS=«Abc12345»⏎paſſword=«Abc12345»
        Passwort: «Müller2024!» senha: «João1234» hasło: «Łódź2024» Passwort: "«ab 12 cd»"
        DB_PASSWORD=«Argon123» LOCK_PASSWORD=«Hunter2024» CACHE_PASSWORD=«base123» pwd=«12-345»
        密钥是RSA2048位，密钥为ed25519格式，令牌是OAuth2.0的
        password = getPwdV2(a,b)⏎password = p[i].toStr();
        password=«2024-06-15» DB_PASSWORD=«Base64» password=«%vKq81zz» password: "«東京タワー»"
        DBPASS=«Sw0rdfish» adminPwd="«Sw0rdfish»" DB_PW=«Sw0rdfish»
        PresharedKey = «7<b42>=»⏎requirepass «Sw0rdfish»⏎/maps?key=«7<h31>»&sort_key=name&key=name
        source.setPassword("«Sw0rdfish»"); env.DB_PASSWORD || "«Sw0rdfish»"; getPassword("db12")
        mysql -u root -p«Tr0ub&4dor» shop
        password1=«Tr0ub4dor»&password2=«Tr0ub4dor» {"password_confirmation": "«swordfish»"}
        char pass[] = "«Tr0ub4dor»"; var password string = "«swordfish»"; api_key <- "«<a20>»"
        if password == "«swordfish»": psk="«Tr0ub4dor»"⏎Passcode: «839201»
        CREATE USER a IDENTIFIED BY «Tr0ub4dor»⏎WITH mysql_native_password BY '«Tr0ub4dor»';
        <property name="password">«Tr0ub4dor»</property> "{\\\"password\\\":\\\"«Tr0ub4dor»\\\"}"
        password: “«Tr0ub4dor»”⏎Password⇥«Tr0ub4dor»⏎Password -> «Tr0ub4dor», my pass is «hunter22»
        Your password is:⏎⏎«Tr0ub4dor»⏎The password on my laptop is «Tr0ub4dor»
        Password for jo@acme.com: «Tr0ub4dor». Das Passwort für das WLAN ist «Sommer2024»
        Пароль от почты: «qwerty123», пароль «qwerty123», mi clave es «Verano2024»
        Sign in with password «admin123» or set the password to «correcthorsebatterystaple1»
        账号admin，密码«abc123456»，密码已重置为 «Tr0ub4dor»，我的token是«a1B2c3<a26>»
        パスワードを«Tr0ub4dor»に変更。【パスワード】«Tr0ub4dor» APIキーは«a1b2c3<h26>»です
        비밀번호를 «Tr0ub4dor»로 바꿨어요. API 키: «a1b2c3<h26>» 토큰: «a1b2c3<h26>»
        密码管理器1Password很好用。密码是bcrypt加密的。トークンは128000です。密码保存在KeePassXC里
        忘记密码，iPhone13怎么解锁？["密码",1e10,true,"密码是",1e+22]
        Password: «mexRcYqYtUcg»⏎password = hashedPwd⏎The password is LastPass generated
        const openaiKey = "«a1B2c3<a26>»"; speech_key = "«a1b2c3<h26>»"; my key is «a1B2c3<a26>»
        | Client secret | «a1b2c3<h26>» |⏎API key⏎«a1b2c3<h26>»⏎DEVOPS_PAT=«a1b2c3<C46>»
        key: a1b2c3<h26>, {"key": "<h8>-<h4>-<h4>-<h4>-<h12>"}, public key: a1B2c3<a38>
        API_TOKEN=«a1b2<h4>-<h4>-<h4>-<h4>-<h12>» and the token «a1b2<h4>-<h4>-<h4>-<h4>-<h12>»
        idempotency token <h8>-<h4>-<h4>-<h4>-<h12> ClientRequestToken=<h8>-<h4>-<h4>-<h4>-<h12>
        Api(token=token).create(), {"api_key": "#/components/schemas/Key2"}, PWD: '/Users/jo'
        The password manager is 1Password. 密钥交换是X25519。The MDP is FrozenLake8x8
        key = "feature-flag-2024-q3-rollout-v2", and the token was claude-3-5-sonnet-20241022-v2
        my api key «client-6c14<h4>-ceeb-aa06-1f8c-0c45<h8>», token «admin-4f2a-9c1b-77de-01ab-c3d4»
        Incorrect API key provided: «stage_jCpQzy7a-EmRctBwG-rxKPTeX9-Ck3Frbci».
        the password is "«]hTqaxwU-TTx»", password was "«,hT7axwU»", password is now "«:hT7axwU»"
        the password is «+abc123+», the password is «IWi&sfj@g{[b», 密码是«Ab#$12%^Cd»
        password=«g&$&&#$@c^» {"password": "«=~..;_~#(~»"}
        the password is «*&^%$#@!» 密码是«!@#$%^&*»
        password=${1:-$2} password=<%=@pw%> password=$(<~/.p) password: --------
        Put one mark in your password (!@#$%^&*) and run DB_PASSWORD=$(pw)&&./run
        {"password:":12345678,"Xk3Lm9":1} ["password is ",1E5,true] {"password":[1E5,true,null]}
        turkey a1B2c3<a26>, MONKEY: a1B2c3<a26>, "x\nkey «a1B2c3<a26>»" openAIKey: «a1B2c3<a26>»
        host key: AAAAC3NzaC1lZDI1NTE5AAAAI<a43>, key AAAAB3NzaC1yc2E<a60>, host key: «a1B2<a40>»
        typeof password == 'object' || typeof user.password === "function"
        {"password_confirmation": "confirmed", "password": "required|min:8|confirmed"}
        The password is 12-16 characters. The password is SHA256 hashed. Your password is 100% safe
        Password: 8-20 characters⏎password: bcrypt⏎密码：6-20位字符⏎Last password: 2024-01-15
        password VARCHAR2(50), the password field2, see password policy2.html, PWD=C:\Users\jo
        {"password": "Passwort", "a_password": "密码不能为空"}
        arn:aws:sm:123456789012:secret:Db-a1b2c3
        X-Vault-Token: «s.a1b2<a20>»⏎bot_token: «M1<a24>.<a6>.<u38>»
        token: app.oauth2RefreshTokenValue
        pass: «Summer-2026!»⏎Server pass: «S3cret!x»
        my PIN is «4821», the PIN is «4821». Your new pin is **«48213»**, my pin number is «4821»
        pin: «482913»⏎{"pin": "«4821»", "cardPin": "«4821»"} "{\"pin\":\"«4821»\"}" pin = '«4821»'
        SIM_PIN=«4821» PIN=«4821» /unlock?pin=«4821» **PIN:** «4821», with PIN «4821»
        ATM PIN: «4821», the pin code is «4821», card_pin = «4821», Meeting PIN: «48213377»
        MY PIN IS «4821», BIOS PIN: «4821» 2 tries left, 我的PIN：«4821»
        pin 13, GPIO pin: 1024, GPIO PIN: 1024, LED_PIN=1024, pin = 1000, PIN = 1000, read(pin=1000)
        the pin is 1023, spin: 1000, pin 2024, {"pin": 4821}, pin: 1024.5, PIN: 2024-01-15
        PIN code 560001, Pincode: 560001, {"pin_code": "560001"}, Bengaluru, PIN 560001
        jo@acme.com / pw: «20260102»
        --- PASS: TestLogin2 (0.00s)⏎PASS: test_v2.py⏎pass: 1234, fail: 0⏎pass: 120ms⏎pass: 98.5%
        second pass: mem2reg, boarding pass: BA2490, bypass: rule42, pass: true, pw = getpwnam(u2)
        password = request.form["password"]; token = get_token(); api_key=os.environ["API_KEY"]
        def login(password: str, token: AccessToken, api_key: SecretStr | None = None):
        connect(password=password, token=self.token, secret=settings.CLIENT_SECRET)
        SECRET_KEY = env("SECRET_KEY")⏎API_KEY = DEFAULT_API_KEY⏎TOKEN = self.access_token
        API_KEY=your-api-key-here⏎PASSWORD=${DB_PASSWORD}⏎TOKEN=$GITHUB_TOKEN⏎SECRET=changeme⏎
        token: ${{ secrets.GITHUB_TOKEN }}⏎PASSWORD=⏎NEXT=value1234⏎PWD=/home/jo/app
        max_tokens=4096, eos_token="<|endoftext|>", next_page_token="<a30>", token="punctuation"
        {"password": "Enter your password", "secret": true, "password": 12345678}
        CACHE_KEY = "_user_profile_cache"⏎PUBLIC_KEY=<a40>⏎PRIVATE_KEY=/etc/ssl/server.key
        if password == "" or token != "abc": input("Password: ")
        password: !Ref DbPassword⏎password: !vault |⏎password: <your password>⏎token=***REDACTED***
        DB_PASSWORD=$dbPassword password: $env:DB_PASSWORD SET password=@password A_PASS=«$ecret12»
        DB_PASSWORD=op://prod/db/password API_TOKEN=ssm:/prod/token PWD=/workspace -v "$PWD:/data"
        GOOGLE_APPLICATION_CREDENTIALS=keys/prod-2026.json PASSWORD=`cat /run/secrets/db`
        ${DB_PASSWORD:?must be set} ${DB_PASSWORD:-changeme} ${API_TOKEN:-$CI_TOKEN}
        https://gitlab-ci-token:$CI_JOB_TOKEN@gitlab.com/a/b and proxy_pass $upstream_app1;
        {{ .Values.password | b64enc }} EXCHANGE_PASSWORD=«swordfish»⏎cache key: Linux-pip-<h64>
        jo@web01's password:⏎jo@web01:~$ ls⏎Password: incorrect⏎password: expired⏎
        <a href="/forgot-password">Forgot?</a> {"showPassword": "Show", "resetPassword": "«ab12cd»"}
        {"generate-password": "^1.7.1", "secure-password": "4.0.0", "password": "«12.11.90»"}
        password: /^(?=.*[A-Z])(?=.*\d).{8,}$/, password: "^[a-z0-9!@#$%^&*]{8,}$"
        sed -i 's/^DB_PASSWORD=.*/DB_PASSWORD=/' .env
        mysql -h orders.cluster-c9akciq32.eu-west-1.rds.example.com -u admin -p«swordfish» shop
        mysqldump \⏎  -u root \⏎  -p«swordfish» shop⏎docker login ghcr.io -u jo -p «swordfish»
        redis-cli -h cache -a «swordfish»; mongosh -u jo -p «swordfish»; sqlcmd -U sa -P '«Sw0rd!»'
        ldapsearch -x -D cn=admin,dc=acme -w «swordfish» | grep -w admin; redis-cli ping; ls -a /tmp
        docker run --name mysql -p3306:3306 mysql; sshpass -e ssh -p2222 db; redis-cli -u redis://c1
        keytool -storepass «Tr0ub4dor» -keypass «Tr0ub4dor»⏎bindpw «Tr0ub4d»⏎masterauth «Tr0ub4d»
        ConvertTo-SecureString "«Tr0ub4dor!»" -AsPlainText; ConvertTo-SecureString $plain -Force
        A temporary password is generated for root@localhost: «k7#pQ2m;zz9A»⏎PASSWORD IS «HUNTER22»
        password: >-⏎    «Tr0ub4dor»⏎password: |⏎  «Tr0ub4dor»⏎password: |⏎  The user's password.
        password: «Hunter22（admin）» password: «admin123（»测试）User(password=«Hunter22)»
        password = sha256(salt); password: base64(text), login(password=hash512) pwd = md5sum(a)
        pw: «123456»⏎ID: tanaka PW: «482913»⏎pw: 1920, pass: 123456
        password是«Abc12345»（password是«Xyz67890）» pwd是«Abc12345»，passphrase是«Xyz67890»
        password是«Abc12345»/pwd是«Xyz67890» password: «Abc12345»，db.password: «Xyz67890»
        helm install db --set auth.postgresPassword=«Xk7pQ2mzz9»,auth.database=app
        Forgot password Windows10? 忘记密码iPhone13怎么办 My password is «Windows10»
        MG Road, Bengaluru, PIN: 560001⏎Dist: Pune, Pin: 411001
        In Mumbai my PIN is «482913», Park Street gate PIN: «4821»
        java -Dspring.datasource.password=«swordfish»; helm --set a.password=«swordfish»
        curl -d "password=«swordfish»" x; mount -o username=jo,password=«swordfish»,vers=3.0
        [smtp]⏎user = mailer⏎password = «swordfish»⏎    user = name⏎    password = entered⏎
        db:⏎  password: «swordfish»  # production⏎  bindPW: «swordfish»⏎keystorePass="«swordfish»"
        env("SECRET_KEY", default="«a1B2<a20>»"), option("--password", default=None)
        NEO4J_AUTH=«neo4j/Xk7pQ2mzz9» AUTH_SALT='«a1B2<a40>»' DB_AUTH=scram-sha-256
        PKT_AUTH = 0x80000001⏎mysql  -uroot  -p«swordfish»⏎DB_PASSWORD=«@dminPassword»
        mysqldump shop users orders > a.sql -uroot -p«swordfish»⏎mysql      -uroot -p«swordfish»
        docker login $REG $USER $MORE -p «swordfish»; sshpass -p «--Xk29fjq» ssh db
        rlogin -p 2222; ssh jo@login -p 2222; docker run --name mongo -p 27017:27017/tcp mongo
        docker run --name mongo -p 27017 mongo; docker run --name mongo -p $PORT:27017 mongo
        {"resetPassword": "«Tr!ckyHorse»"} RESET_PASSWORD=«Sunshine!» wifi password «iPhone15»
        password=«$uperPassword»⏎DB_PASSWORD=«.*/x93kLq0Zt»⏎DB_PASSWORD=«^[a-Zx93kLq0»
        secret = curve25519(a, b); secret = chacha20(key); password = pkcs12(file)
        my card PIN «482913»⏎Flat 4, Sector 21, Noida, PIN: 201301
        {"city":"Austin","pin":"«482913»"} DB_PASSWORD='«$ummerPass»' sshpass -p «--x9Kq2mZ» ssh db
        mysql shop < dump.sql -uroot -p«swordfish»⏎cf login acme.io org dev -u jo -p «swordfish»
        If mongo fails to start, run `mkdir -p /data/db`. Reach mongo from home with ssh -p 2222 db
        API_KEY=[API_KEY_OPENAI]⏎PASSWORD=[SECRET_ASSIGNMENT_1]⏎PASSWORD=********
    """,
}


@pytest.mark.parametrize(("entity", "template"), VALUES)
def test_a_key_is_masked_whole_under_its_own_name(entity, template):
    for place in PLACES:
        verdict = masking(*SECRETS).screen(place.format(fill(template)), "output")
        assert verdict.sanitized == place.format(f"[{entity.upper()}]")
    assert_finds(f"key «{fill(template)}», then", entity)


@pytest.mark.parametrize(("entity", "template"), VALUES)
def test_the_start_of_a_key_is_left(entity, template):
    assert_finds(f"It starts {fill(template)[:12]}...", entity)


@pytest.mark.parametrize(
    ("entity", "marked"),
    [(entity, marked) for entity, table in IN_CONTEXT.items() for marked in lines(table)],
)
def test_secrets_known_by_their_place(entity, marked):
    assert_finds(fill(marked), entity)


@pytest.mark.parametrize(
    "place",
    [
        "postgres://jo:{}@db.host/x",
        "https://jo:{}@git.acme.com/app.git",
        "DB_PASSWORD={}\n",
        '{{"password": "{}"}}',
        "  password: {}\n",
        "Server=db;Password={};Encrypt=true",
        "My password is {} I think",
    ],
)
def test_generated_passwords_are_masked_whatever_marks_they_hold(place):
    assert masked_of_300(place, ALPHABETS["u"] + "!@#$%^&*()+=[]{}|;:,.<>?/~", 16) >= 294


@pytest.mark.parametrize(
    "place",
    ["Password: {}", "我的密码是{}，请帮我登录。", "パスワードは{}です。", "비밀번호는 {}입니다."],
)
@pytest.mark.parametrize("marks", ["", "!@#$%^&*?"])
def test_generated_passwords_are_masked_though_some_have_no_digit(place, marks):
    assert masked_of_300(place, ALPHABETS["a"] + marks, 12) >= 294


@pytest.mark.parametrize(
    "place", ["password={}", '{{"password": "{}"}}', "The password is {} now", "密码是{}，请登录。"]
)
@pytest.mark.parametrize("letters", ["", "ab1"])
def test_passwords_of_marks_need_no_capital_or_digit(place, letters):
    assert masked_of_300(place, "!@#$%^&*" + letters, 10) >= 290


def test_the_longest_login_command_is_within_reach_of_its_trigger():
    words, escapes = (" " * 16 + "a" * 128) * 4, "\\t" * 159
    assert_finds(f"login{words} -u{escapes} -p «swordfish»", "secret_assignment")


def masked_of_300(place, alphabet, length):
    random, masked = Random(place), 0
    for _ in range(300):
        password = "".join(random.choices(alphabet, k=length))
        text = masking(*SECRETS).screen(place.format(password), "input").sanitized
        is_gone = re.sub(r"\[[A-Z_]+\]|[\W_]", "", text) == re.sub(r"[\W_]", "", place)
        masked += is_gone and password[2:-2] not in text
    return masked


LABELS = (
    *("password", "my password is", "pw", "密码", "密码是", "пароль", "key", "token", "value"),
    *("Authorization", "Bearer", "aws_secret", "IDENTIFIED BY", "mysql -p", "curl -u jo:"),
    "PIN",
)
GAPS = ("", "", " ", ":", ": ", "=", "\n", ":\n", ":\t", ":\b", ":é", ":\\", ' "', "='", '": "')
WORDS = (
    *("", "", "", "hunter22", fill("7<a41>"), "4821"),
    *('a1B2c3"', "Xk3\\Lm9Qz\\", "]hTqaxwU-TTx", "*&^%$#@!"),
)
SCALARS = (12345678, 10**42, None, -1.5e300, [7] * 140, [1e22, True, None], [{}, [], [{}]])


def labelled_string(random):
    return "".join(map(random.choice, (("", *LABELS), GAPS, WORDS)))


def json_value(random, depth):
    match random.randrange(4 if depth else 2):
        case 0:
            return labelled_string(random)
        case 1:
            return random.choice(SCALARS)
        case 2:
            return [json_value(random, depth - 1) for _ in range(3)]
    return {labelled_string(random): json_value(random, depth - 1) for _ in range(3)}


@pytest.mark.parametrize("layout", [{}, {"separators": (",", ":")}, {"indent": 1}])
def test_json_stays_valid_wherever_its_labels_and_secrets_stand(layout):
    random, changed = Random(1), 0
    for _ in range(2000):
        text = json.dumps([json_value(random, 2)], ensure_ascii=random.random() < 0.3, **layout)
        masked = masking(*SECRETS).screen(text, "output").sanitized
        json.loads(masked)
        changed += masked != text
    assert changed > 200


def test_every_secret_has_a_table():
    assert {*KEYS, *IN_CONTEXT} == set(SECRETS)


@pytest.mark.parametrize(
    "text",
    lines("""
        task-management-system-design-document, risk-assessment-for-2026-and-beyond
        sk-learn-is-a-library-for-machine-learning, sk-SK, sk-proj-your-key-goes-here-please
        sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx, ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
        hf_hub_download_with_progress_and_retries, npm_config_registry, xoxb-your-bot-token-here
        pk_live_<a24> eyJ<a60> LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t<b200>
    """),
)
def test_names_and_placeholders_are_left(text):
    assert_finds(fill(text), *SECRETS)


def test_a_very_long_key_leaves_no_tail():
    assert_finds(fill("«sk-proj-<u20000>» end"), "api_key_openai")
    assert_finds(fill("TOKEN=«<a20000>» end"), "secret_assignment")


def armour(label, *body):
    return [f"-----BEGIN {label}-----", *map(fill, body), f"-----END {label}-----"]


RSA = armour("RSA PRIVATE KEY", "MII<b61>", "<b64>", "a<b63>", "<b10>==")
PGP = armour("PGP PRIVATE KEY BLOCK", "Version: GnuPG v2", "", "<b64>", "<b8>", "=<b4>")
ENCRYPTED = armour("EC PRIVATE KEY", "Proc-Type: 4,ENCRYPTED", "DEK-Info: DES-CBC,<h16>", "<b64>")


@pytest.mark.parametrize(
    "block",
    [
        "\n".join(RSA),
        "\r\n".join(RSA),
        " ".join(RSA),
        "".join(RSA),
        "\n    ".join(RSA),
        "\\n".join(RSA),
        "\\\\n".join(RSA).replace("/", "\\/"),
        '\\n" +\n  "'.join(RSA),
        "\n    12\t".join(RSA),
        "\n".join(RSA[:3]),
        "\n".join(RSA)[:104],
        "\n".join(RSA)[:40],
        "\n".join(armour("PRIVATE KEY", "MIIEvQ...")),
        "\n".join(armour("OPENSSH PRIVATE KEY", "b3B<b67>", "<b30>")),
        "\n".join(PGP),
        "\n".join(ENCRYPTED),
    ],
    ids=range(16),
)
def test_a_private_key_is_masked_as_one_block(block):
    assert_finds(f"Here:\n«{block}»\n\nWhat is wrong with it?", "private_key")
    assert_finds(f"«{block}»", "private_key")


@pytest.mark.parametrize("length", [60, 104, 130, 1000])
def test_json_round_a_private_key_stays_valid(length):
    document = {"key": "\n".join(RSA)[:length], "aVeryLongNameForTheNextField": 1}
    masked = masking("private_key").screen(json.dumps(document), "input").sanitized
    assert json.loads(masked) == document | {"key": "[PRIVATE_KEY]"}


def test_armour_without_a_private_key_is_left():
    assert_finds("\n".join(armour("PUBLIC KEY", "<b64>")), "private_key")
    assert_finds(f'if text.startswith("{RSA[0]}") and text.endswith("{RSA[-1]}"):', "private_key")
