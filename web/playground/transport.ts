import { createTransport, type Transport } from "@graphiql/toolkit";
import { createClient } from "graphql-ws";

const url = `${location.origin}/graphql`;

/** Signs in afresh as the demo's reader. Only `tributary dev` has one. */
export async function demoHeaders(): Promise<Record<string, string>> {
  const response = await fetch("/demo/session", { method: "POST" });
  return response.ok ? { Authorization: `Bearer ${(await response.json()).token}` } : {};
}

/** Sends the defaults, overridden by the headers editor, over HTTP and the WebSocket alike. */
export function createHeaderTransport(defaults: Record<string, string>): Transport {
  return {
    url,
    method: "POST",
    supportedMethods: ["POST"],
    send(request) {
      const merged = new Headers(defaults);
      for (const [name, value] of Object.entries(request.headers ?? {})) merged.set(name, value);
      const headers = Object.fromEntries(merged);

      // A socket's credentials are fixed when it opens, so each subscription has its own.
      const subscriptionClient = createClient({
        url: url.replace(/^http/, "ws"),
        connectionParams: headers,
        retryAttempts: 0,
      });
      return createTransport({
        url,
        subscriptionClient,
        supportedMethods: ["POST"],
        enableIncrementalDelivery: false,
      }).send({ ...request, headers });
    },
  };
}
