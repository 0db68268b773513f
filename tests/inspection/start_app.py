"""A small TanStack Start app, in the shape of Lovable's template."""

import json

MANIFEST = {
    "type": "module",
    "scripts": {"build": "vite build"},
    "dependencies": {
        "@tanstack/react-router": "1.170.18",
        "@tanstack/react-start": "1.168.32",
        "react": "19.3.1",
        "react-dom": "19.3.1",
    },
    "devDependencies": {"@vitejs/plugin-react": "6.4.0", "vite": "8.4.5"},
}
SOURCES = {
    "package.json": json.dumps(MANIFEST),
    "vite.config.ts": """import { tanstackStart } from "@tanstack/react-start/plugin/vite";
import react from "@vitejs/plugin-react";
export default { plugins: [tanstackStart(), react()] };""",
    "src/styles.css": "h1 { text-transform: uppercase }",
    "src/router.tsx": """import { createRouter } from "@tanstack/react-router";
import { routeTree } from "./routeTree.gen";
export const getRouter = () => createRouter({ routeTree });""",
    "src/start.ts": """import { createMiddleware, createStart } from "@tanstack/react-start";
const greet = createMiddleware({ type: "function" }).client(({ next }) => next({ headers: { "x-who": "Ada" } }));
const honour = createMiddleware().server(({ next }) => next({ context: { title: "Dr" } }));
export const startInstance = createStart(() => ({ functionMiddleware: [greet], requestMiddleware: [honour] }));""",  # noqa: E501
    "src/prices.server.ts": 'export const PRICES = { assam: 4, hidden: "only-on-the-server" };',
    "src/routes/__root.tsx": """import { createRootRoute, HeadContent, Scripts } from "@tanstack/react-router";
import css from "../styles.css?url";
export const Route = createRootRoute({
  head: () => ({ meta: [{ title: "Tea shop" }], links: [{ rel: "stylesheet", href: css }] }),
  shellComponent: ({ children }) => <html><head><HeadContent /></head><body>{children}<Scripts /></body></html>,
});""",  # noqa: E501
    "src/routes/index.tsx": """import { createFileRoute, Link } from "@tanstack/react-router";
export const Route = createFileRoute("/")({
  component: () => <h1><Link to="/teas/$name" params={{ name: "assam" }}>Assam</Link></h1>,
});""",
    "src/routes/_shop.tsx": """import { createFileRoute, Outlet } from "@tanstack/react-router";
export const Route = createFileRoute("/_shop")({ component: () => <main>In the shop: <Outlet /></main> });""",  # noqa: E501
    "src/routes/_shop/teas.$name.tsx": """import { createFileRoute } from "@tanstack/react-router";
import { createMiddleware, createServerFn } from "@tanstack/react-start";
import { getRequest } from "@tanstack/react-start/server";
import { useEffect, useState } from "react";
import { PRICES } from "../../prices.server";

const who = createMiddleware({ type: "function" }).server(({ next }) =>
  next({ context: { who: getRequest().headers.get("x-who") } }),
);
const priceOf = (name) => PRICES[name] + Number(process.env.TAX ?? 0);
const getPrice = createServerFn({ method: "POST" })
  .middleware([who])
  .inputValidator((name: string) => { if (!name) throw new Error("Name a tea"); return name })
  .handler(({ data, context }) => ({ price: priceOf(data), who: `${context.title} ${context.who}`, since: new Date(0) }));

export const Route = createFileRoute("/_shop/teas/$name")({
  loader: ({ params }) => getPrice({ data: params.name }),
  head: ({ params }) => ({ meta: [{ title: `About ${params.name}` }] }),
  component: Tea,
});

function Tea() {
  const { price, who, since } = Route.useLoaderData();
  const [said, say] = useState("");
  useEffect(() => void getPrice({ data: "" }).catch(({ message }) => say(`${document.title}. ${message}`)), []);
  return <p>{price} for {who} since {since.getUTCFullYear()}. {said}</p>;
}""",  # noqa: E501
}
FILES = {path: text.encode() for path, text in SOURCES.items()}
