import httpx
from starlette.responses import PlainTextResponse

from slopweb.store.engine.vault import SIGN_IN_KEY
from slopweb.web.gate import Gate
from slopweb.web.sign_in import SignIn


async def test_a_new_sign_in_key_signs_every_browser_out(studio):
    async def get(sign_in, path, **headers):
        transport = httpx.ASGITransport(Gate(PlainTextResponse("A page"), studio, sign_in))
        async with httpx.AsyncClient(transport=transport) as client:
            return await client.get(f"http://slopweb.localhost{path}", headers=headers)

    old = SignIn(studio.db)
    cookie = (await get(old, old.link(""))).headers["set-cookie"].partition(";")[0]
    assert (await get(old, "/", cookie=cookie)).status_code == 200
    studio.db.vault.update(SIGN_IN_KEY, lambda _: b"")
    new = SignIn(studio.db)
    renamed = cookie.replace(old.cookie_name, new.cookie_name)
    assert (await get(new, "/", cookie=renamed)).status_code == 401
