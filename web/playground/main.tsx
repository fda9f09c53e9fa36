import { createLocalStorage } from "@graphiql/toolkit";
import { GraphiQL } from "graphiql";
import "graphiql/setup-workers/vite";
import "graphiql/style.css";
import { createRoot } from "react-dom/client";
import "./style.css";
import { createHeaderTransport, demoHeaders } from "./transport";

const examples = import.meta.glob<string>("./tabs/*.graphql", { query: "?raw", import: "default", eager: true });
const headers = await demoHeaders();

createRoot(document.getElementById("root")!).render(
  <GraphiQL
    transport={createHeaderTransport(headers)}
    defaultTabs={Object.values(examples).map((query) => ({ query }))}
    // No header is stored, so no token outlives its session. Another GraphiQL at
    // this address may have stored one under the usual keys.
    storage={createLocalStorage({ namespace: "tributary" })}
    showPersistHeadersSettings={false}
    defaultEditorToolsVisibility={headers.Authorization ? undefined : "headers"}
  />,
);
