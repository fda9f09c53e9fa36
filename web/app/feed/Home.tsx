import { Route, Switch } from "wouter";
import { Boundary } from "../ui/Boundary";
import { Tab } from "../ui/Tab";
import { Suggestions } from "../users/Suggestions";
import { LatestFeed } from "./LatestFeed";
import { TopFeed } from "./TopFeed";

export function Home() {
  return (
    <div className="home">
      <section className="card">
        <h1 className="visually-hidden">Home</h1>
        <nav className="tabs" aria-label="Order">
          <Tab href="/">Latest</Tab>
          <Tab href="/top">Top</Tab>
        </nav>
        <Switch>
          <Route path="/top">
            <Boundary key="top">
              <TopFeed />
            </Boundary>
          </Route>
          <Route>
            <Boundary key="latest">
              <LatestFeed />
            </Boundary>
          </Route>
        </Switch>
      </section>
      <aside className="card">
        <h2>Who to follow</h2>
        <Boundary>
          <Suggestions />
        </Boundary>
      </aside>
    </div>
  );
}
