// node server.mjs PORT REDIRECT_URI
// Its development pages take any name and password. Each name's address is verified, unless the name says otherwise.
import Provider from "oidc-provider";

const [port, redirectUri] = process.argv.slice(2);

new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "footwork", client_secret: "for-tests", redirect_uris: [redirectUri] }],
  claims: { email: ["email", "email_verified"] },
  pkce: { required: () => true },
  findAccount: (context, name) => ({
    accountId: name,
    claims: () => ({ sub: name, email: `${name}@example.com`, email_verified: name !== "unverified" }),
  }),
}).listen(port, "127.0.0.1");
