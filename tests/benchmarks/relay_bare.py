"""uvicorn and aiohttp passing bytes along, with no key, parsing, screening or record.

What this costs, the gateway cannot go below while it stands on those two, set up alike.
"""

import sys

import aiohttp
import uvicorn
import uvloop

from console.server.serving import JoiningProtocol, QuietServer


async def main(port, provider_url):
    async def relay(scope, receive, send):
        body, more, ended = b"", True, False
        while more:
            message = await receive()
            body, more = body + message["body"], message["more_body"]
        async with session.request(scope["method"], scope["path"], data=body) as reply:
            await send({"type": "http.response.start", "status": reply.status})
            while not ended:
                chunk = await reply.content.readany()
                ended = reply.content.at_eof()
                await send({"type": "http.response.body", "body": chunk, "more_body": not ended})

    async with aiohttp.ClientSession(provider_url, cookie_jar=aiohttp.DummyCookieJar()) as session:
        quiet = {"lifespan": "off", "access_log": False, "proxy_headers": False}
        await QuietServer(uvicorn.Config(relay, port=port, http=JoiningProtocol, **quiet)).serve()


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1]), sys.argv[2]))
