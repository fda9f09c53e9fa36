import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { browserForThisFile } from "./support/browser";
import { Server } from "./support/server";
import { User } from "./support/user";

const server = Server.forThisFile();
const newPage = browserForThisFile(server);

// The editor draws spaces as no-break spaces.
const result = async (page: Page) =>
  (await page.getByRole("region", { name: "Result Window" }).innerText()).replace(/\s+/g, " ");

async function openTab(page: Page, name: string) {
  await page.getByLabel("Select active operation").getByRole("button", { name, exact: true }).click();
  await page.getByRole("region", { name: "Operation Editor" }).getByText(name).last().waitFor();
}

const run = (page: Page) => page.getByRole("button", { name: "Run operation" }).click();

/** A subscription without `since` starts at some moment after it is sent, so publish until one is heard. */
async function expectLiveBlog(page: Page, author: User) {
  await run(page);
  await expect.poll(() => author.publish("a live blog").then(() => result(page))).toContain("a live blog");
}

test("under dev, every tab runs as the demo reader, whatever token was stored", async () => {
  const page = await newPage();
  await page.addInitScript(() => localStorage.setItem("graphiql:headers", `{"Authorization": "Bearer stale"}`));
  await page.goto("/playground");
  const expected = {
    Feed: "Ada Marsh",
    NextPage: "publishedAt",
    CommonFollows: "Dara Quinn",
    Publish: "Hello from the playground.",
  };
  for (const [tab, text] of Object.entries(expected)) {
    await openTab(page, tab);
    await run(page);
    await expect.poll(() => result(page)).toContain(text);
  }

  await openTab(page, "Live");
  await expectLiveBlog(page, await User.signIn(server, "ben"));
});

test("with no demo, a token in Headers reaches the socket", async () => {
  const { reader, author } = await User.pair(server);
  const page = await newPage();
  await page.route("/demo/session", (route) => route.fulfill({ status: 404 }));
  await page.goto("/playground");
  await openTab(page, "Feed");
  await run(page);
  await expect.poll(() => result(page)).toContain("UNAUTHENTICATED");

  await openTab(page, "Live");
  await page.locator(".graphiql-editor-tool .monaco-editor:visible").click();
  await page.keyboard.insertText(JSON.stringify(reader.headers));
  await expectLiveBlog(page, author);
});
