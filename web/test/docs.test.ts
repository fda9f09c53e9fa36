import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const read = (path: string) => readFileSync(join(import.meta.dirname, "../..", path), "utf8");
const unindented = (text: string) => text.replace(/^ +/gm, "");

const blocks = [...read("docs/clients.md").matchAll(/^```tsx?\n(.*)\n([^]*?)^```$/gm)];

test("the clients page has code", () => expect(blocks).not.toHaveLength(0));

// Other tests run those files.
test.each(blocks.map(([, heading, code]) => [heading!, code!]))("the clients page quotes %s", (heading, code) => {
  expect(heading, "a block opens with the path of its file").toMatch(/^\/\/ web\//);
  expect(unindented(read(heading.slice("// ".length)))).toContain(unindented(code));
});
