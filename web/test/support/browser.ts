import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import type { Server } from "./server";

/** Runs Chromium for the tests of one file, and returns a way to open a page in a new profile. */
export function browserForThisFile(server: Server): () => Promise<Page> {
  let browser: Browser;
  beforeAll(async () => {
    const finder = join(import.meta.dirname, "../../../scripts/find-chromium");
    const executablePath = execFileSync(finder, { encoding: "utf8" }).trim();
    browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  });
  afterAll(() => browser?.close());

  return async () => {
    const page = await browser.newPage({ baseURL: server.origin });
    const problems = watchForProblems(page, new URL(server.origin).host);
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    return page;
  };
}

/** No page may throw, or so much as try to reach another host. */
function watchForProblems(page: Page, host: string): string[] {
  const problems: string[] = [];
  const checkHost = (url: string) => {
    if (/^(http|ws)/.test(url) && new URL(url).host !== host) problems.push(`requested ${url}`);
  };
  page.context().on("request", (request) => checkHost(request.url()));
  page.on("websocket", (socket) => checkHost(socket.url()));
  page.on("pageerror", (error) => problems.push(error.stack ?? error.message));
  page.on("console", (message) => {
    if (message.text().includes("Content Security Policy")) problems.push(message.text());
  });
  return problems;
}
