import type { Server } from "./server";

export const PASSWORD = "tributary";

let count = 0;

/** A user who acts through plain HTTP. */
export class User {
  id = "";
  token = "";

  private constructor(
    private readonly server: Server,
    readonly handle: string,
  ) {}

  static signUp(server: Server) {
    return new User(server, `user${++count}`).enter(`signUp(input: { handle: $handle, password: $password })`);
  }

  static signIn(server: Server, handle: string) {
    return new User(server, handle).enter(`signIn(handle: $handle, password: $password)`);
  }

  private async enter(field: string) {
    const mutation = `mutation ($handle: String!, $password: String!) { session: ${field} { token user { id } } }`;
    const { session } = await this.request(mutation, { handle: this.handle, password: PASSWORD });
    this.id = session.user.id;
    this.token = session.token;
    return this;
  }

  /** A reader, and an author whom they follow. */
  static async pair(server: Server) {
    const [reader, author] = await Promise.all([User.signUp(server), User.signUp(server)]);
    await reader.follow(author);
    return { reader, author };
  }

  get headers(): Record<string, string> {
    return this.token ? { Authorization: `Bearer ${this.token}` } : {};
  }

  async request(query: string, variables = {}) {
    const response = await fetch(this.server.url, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...this.headers },
      body: JSON.stringify({ query, variables }),
    });
    const { data, errors } = await response.json();
    if (errors) throw new Error(JSON.stringify(errors));
    return data;
  }

  follow({ id }: User) {
    return this.request(`mutation ($id: ID!) { followUser(id: $id) { __typename } }`, { id });
  }

  async publish(content: string): Promise<string> {
    const mutation = `mutation ($content: String) { publishBlog(input: { content: $content }) { blog { id } } }`;
    return (await this.request(mutation, { content })).publishBlog.blog.id;
  }

  /** Returns the texts, newest first. */
  async publishMany(length: number): Promise<string[]> {
    const texts = Array.from({ length }, (_, n) => `Blog ${n + 1} by ${this.handle}`);
    for (const text of texts) await this.publish(text);
    return texts.reverse();
  }

  edit(id: string, content: string) {
    const mutation = `mutation ($id: ID!, $content: String) { editBlog(id: $id, input: { content: $content }) { __typename } }`;
    return this.request(mutation, { id, content });
  }

  delete(id: string) {
    return this.request(`mutation ($id: ID!) { deleteBlog(id: $id) { deletedId } }`, { id });
  }

  async topCursor(): Promise<string> {
    return (await this.request(`{ feed(first: 1) { pageInfo { startCursor } } }`)).feed.pageInfo.startCursor;
  }

  signOut() {
    return this.request(`mutation { signOut(everywhere: true) }`);
  }
}
