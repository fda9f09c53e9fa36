import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { browserForThisFile } from "./support/browser";
import { INBOX_SIZE, Server } from "./support/server";
import { PASSWORD, User } from "./support/user";

const server = Server.forThisFile();
const newPage = browserForThisFile(server);

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const link = (page: Page, name: string) => page.getByRole("link", { name, exact: true });
const composer = (page: Page) => page.getByLabel("What is new?");
const expectBlogs = (page: Page) => expect.poll(() => page.locator("article .text").allTextContents());
const expectUsers = (page: Page) => expect.poll(() => page.locator(".user a").allTextContents());

async function signIn(handle: string, path = "/"): Promise<Page> {
  const page = await newPage();
  await page.goto(path);
  await page.getByLabel("Handle").fill(handle);
  await page.getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await button(page, "Sign out").waitFor();
  return page;
}

async function publish(page: Page, text: string) {
  await composer(page).fill(text);
  await page.keyboard.press("Control+Enter");
}

test("a follower sees the pill, even across a restart", async () => {
  const [reader, author] = await Promise.all([User.signUp(server), User.signUp(server)]);
  const reading = await signIn(reader.handle, `/users/${author.handle}`);
  await button(reading, "Follow").click();
  await button(reading, "Unfollow").waitFor();
  await link(reading, "Home").click();
  await reading.getByText("Nothing here yet").waitFor();

  const writing = await signIn(author.handle);
  await publish(writing, "first");
  await button(reading, "1 new blog").waitFor();
  await expectBlogs(reading).toEqual([]);

  await server.whileAway(() => author.publish("missed"));
  await button(reading, "2 new blogs").click();
  await expectBlogs(reading).toEqual(["missed", "first"]);
  expect(await reading.getByText("new blog").count()).toBe(0);

  // The author's own tab counts only what it did not publish itself.
  await button(writing, "1 new blog").waitFor();
  await publish(writing, "after");
  await button(reading, "1 new blog").waitFor();
});

test("scrolling passes the inbox's end with no gap or repeat", async () => {
  const { reader, author } = await User.pair(server);
  const texts = await author.publishMany(INBOX_SIZE * 3);
  const page = await signIn(reader.handle);
  await expectBlogs(page).toEqual(texts.slice(0, 20));
  await author.publish("would shift every offset");

  await expect
    .poll(async () => {
      await page.keyboard.press("End");
      return page.getByText("You have read everything").isVisible();
    })
    .toBe(true);
  await expectBlogs(page).toEqual(texts);
});

test("blog text stays text", async () => {
  const { reader, author } = await User.pair(server);
  const text = `<b>bold</b> &amp; <img src="/x" onerror="throw 1">\n  **两行** 🌱`;
  await author.publish(text);
  const page = await signIn(reader.handle);
  await expectBlogs(page).toEqual([text]);
  expect(await page.locator("article .text *").count()).toBe(0);
});

test("images and avatars are drawn, and a broken avatar or an empty name has a stand-in", async () => {
  const { reader, author } = await User.pair(server);
  await reader.request(`mutation { updateProfile(input: { avatarUrl: "/gone.png" }) { __typename } }`);
  await author.request(`mutation {
    updateProfile(input: { name: "", avatarUrl: "/pictures/me" }) { __typename }
    publishBlog(input: { imageUrls: ["/pictures/1", "/pictures/2"] }) { __typename }
  }`);
  const page = await signIn(reader.handle, "/people");
  await page.route("/pictures/*", (route) => route.fulfill({ path: "app/ui/logo.svg" }));
  await link(page, "Home").click();

  const loaded = (images: HTMLImageElement[]) => images.filter((image) => image.naturalWidth > 0).length;
  await expect.poll(() => page.locator("article img").evaluateAll(loaded)).toBe(3);
  await page.locator(".row:has(textarea) .avatar", { hasText: "u" }).waitFor();
  await page.locator("article").getByRole("link", { name: author.handle }).click();
  await page.locator(".profile img").waitFor();
});

test("a blog shows before the reply, and is published once if the reply is lost", async () => {
  const page = await signIn((await User.signUp(server)).handle);
  // With the page loaded, the next request is the mutation.
  await Promise.all([composer(page).waitFor(), button(page, "Follow").first().waitFor()]);
  await page.route(
    "/graphql",
    async (route) => {
      await expectBlogs(page).toEqual(["once"]);
      await route.fetch();
      await route.abort();
    },
    { times: 1 },
  );
  await publish(page, "once");
  await page.getByRole("alert").getByText("cannot be reached").waitFor();
  expect(await composer(page).inputValue()).toBe("once");

  await button(page, "Publish").click();
  await page.locator("article[aria-busy=false]").waitFor();
  await page.reload();
  await expectBlogs(page).toEqual(["once"]);
});

test("likes, edits and deletions show, and reach a follower", async () => {
  const { reader, author } = await User.pair(server);
  await author.publish("draft");
  const [reading, writing] = [await signIn(reader.handle), await signIn(author.handle)];
  await button(reading, "Like 0").click();
  await reading.getByRole("button", { name: "Like 1", pressed: true }).waitFor();

  await button(writing, "Edit").click();
  await writing.getByLabel("Edit your blog").fill("final");
  await button(writing, "Save").click();
  for (const page of [writing, reading]) await expectBlogs(page).toEqual(["final"]);

  writing.once("dialog", (dialog) => dialog.accept());
  await button(writing, "Delete").click();
  for (const page of [writing, reading]) await expectBlogs(page).toEqual([]);
});

test("a demo user reads Top and a profile, then mutes and blocks", async () => {
  const page = await newPage();
  await page.goto("/top");
  await page.getByRole("button", { name: "Ada Marsh" }).click();
  await expectBlogs(page).toHaveLength(20);
  expect(await link(page, "Home").getAttribute("aria-current")).toBe("page");

  await page.goto("/users/ben");
  await link(page, "Page 2").click();
  await page.locator("[aria-label='Page 2'][aria-current]").waitFor();
  await expectBlogs(page).toHaveLength(10);
  await link(page, "In common").click();
  await expectUsers(page).toEqual(expect.arrayContaining(["陈小雨", "Dara Quinn"]));
  await link(page, "Followers you know").click();
  await expectUsers(page).toContain("Émil Varga");

  await button(page, "Mute").click();
  await button(page, "Unmute").waitFor();
  await link(page, "People").click();
  const muted = page.getByRole("region", { name: "Muted" });
  await muted.getByText("Unmute").click();
  await muted.getByText("Unmute").waitFor({ state: "detached" });

  await muted.getByText("Ben Okoro").click();
  await button(page, "Block").click();
  await page.getByText("You have blocked this user").waitFor();
  await link(page, "People").click();
  await page.getByRole("region", { name: "Blocked" }).getByText("Ben Okoro").waitFor();
});

test("a private user accepts a request", async () => {
  const asking = await signIn((await User.signUp(server)).handle, "/users/kofi");
  await asking.getByText("Only accepted followers").waitFor();
  await button(asking, "Request").click();
  await button(asking, "Withdraw").waitFor();

  const deciding = await signIn("kofi", "/people");
  const accept = deciding.getByRole("region", { name: "Follow requests" }).getByText("Accept");
  await accept.click();
  await accept.waitFor({ state: "detached" });
  await link(asking, "Home").click();
  await expectBlogs(asking).toHaveLength(20);
});

test("a page that failed can be tried again, and an ended session signs out", async () => {
  const user = await User.signUp(server);
  const page = await signIn(user.handle);
  await composer(page).waitFor();
  await page.context().setOffline(true);
  await link(page, "Profile").click();
  await button(page, "Try again").waitFor();
  await page.context().setOffline(false);
  await button(page, "Try again").click();
  await page.getByText("No blogs here").waitFor();

  await user.signOut();
  await link(page, "Home").click();
  await button(page, "Sign in").waitFor();
});
