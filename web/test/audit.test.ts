import { serverAudits } from "graphql-http";
import { expect, test } from "vitest";
import { Server } from "./support/server";

const server = Server.forThisFile();

for (const audit of serverAudits({ url: () => server.url })) {
  if (audit.name.startsWith("MAY")) continue;
  test(`${audit.id} ${audit.name}`, async () => {
    const result = await audit.fn();
    expect(result.status, "reason" in result ? result.reason : "").toBe("ok");
  });
}
