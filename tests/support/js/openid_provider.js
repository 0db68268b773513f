// The oidc-provider package on loopback, with its own sign-in pages, which take any password.
import { createServer } from "node:http";
import Provider from "oidc-provider";

const { secret, callbacks, people } = JSON.parse(process.argv[2]);
const server = createServer().listen(0, "127.0.0.1", () => {
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [
      { client_id: "slopweb", client_secret: secret, redirect_uris: callbacks },
      { client_id: "public", token_endpoint_auth_method: "none", redirect_uris: callbacks },
    ],
    pkce: { required: () => true },
    claims: { email: ["email", "email_verified"], profile: ["name"] },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
  });
  server.on("request", provider.callback());
  console.log(`Issuer ${issuer}`);
});
