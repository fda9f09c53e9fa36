schema:
  - schema.graphql

exec:
  filename: graph/generated/generated.go
  package: generated

model:
  filename: graph/generated/models.go
  package: generated

# Resolvers are written by hand in graph/, in a file for each subject.
omit_complexity: true
omit_getters: true
omit_root_models: true
nullable_input_omittable: true
skip_mod_tidy: true
skip_validation: true

# graph/direct writes any field that matches a struct field without calling a
# resolver, so such a field must never be given one.
models:
  ID:
    model:
      - github.com/99designs/gqlgen/graphql.ID
      - github.com/tributary-feed/tributary/internal/model.UserID
      - github.com/tributary-feed/tributary/internal/model.BlogID
  String:
    model:
      - github.com/99designs/gqlgen/graphql.String
      - github.com/tributary-feed/tributary/internal/page.Cursor
  Int:
    model: github.com/99designs/gqlgen/graphql.Int
  DateTime:
    model: github.com/tributary-feed/tributary/internal/model.Time
  Millis:
    model: github.com/tributary-feed/tributary/internal/model.Millis
  JSON:
    model: github.com/tributary-feed/tributary/internal/model.JSON
  Node:
    model: github.com/tributary-feed/tributary/internal/view.Node
  User:
    model: github.com/tributary-feed/tributary/internal/view.User
  Blog:
    model: github.com/tributary-feed/tributary/internal/view.Blog
  PageInfo:
    model: github.com/tributary-feed/tributary/internal/page.Info
  FeedConnection:
    model: github.com/tributary-feed/tributary/internal/feed.Connection
  FeedEdge:
    model: github.com/tributary-feed/tributary/internal/feed.Edge
  BlogConnection:
    model: github.com/tributary-feed/tributary/internal/feed.Connection
  BlogEdge:
    model: github.com/tributary-feed/tributary/internal/feed.Edge
  BlogPage:
    model: github.com/tributary-feed/tributary/internal/feed.NumberedPage
  UserConnection:
    model: github.com/tributary-feed/tributary/internal/social.Connection
  UserEdge:
    model: github.com/tributary-feed/tributary/internal/social.Edge
  FeedEvent:
    model: github.com/tributary-feed/tributary/internal/live.Event
  FeedEventKind:
    model: github.com/tributary-feed/tributary/internal/live.Kind
  DeleteUserPayload:
    fields:
      deletedId:
        type: "*github.com/tributary-feed/tributary/internal/model.UserID"
  DeleteBlogPayload:
    fields:
      deletedId:
        type: "*github.com/tributary-feed/tributary/internal/model.BlogID"
