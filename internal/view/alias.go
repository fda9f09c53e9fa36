package view

import (
	"context"
	"strings"

	"github.com/tributary-feed/tributary/ent"
	"github.com/tributary-feed/tributary/ent/blog"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// externalPrefix starts an id that is the application's own.
const externalPrefix = "external:"

// alias is a name that leads to a user: a handle's key, or an external id.
type alias struct {
	text     string
	external bool
}

func (a alias) names(user *model.User) bool {
	if a.external {
		return user.External != nil && *user.External == a.text
	}
	return user.HandleKey == a.text
}

// UserIDByHandle returns the id of the user with a handle, or 0.
func (s *Store) UserIDByHandle(ctx context.Context, handle string) (model.UserID, error) {
	key, err := model.HandleKey(handle)
	if err != nil {
		return 0, model.CheckStorable("handle", handle)
	}
	return s.resolve(ctx, alias{text: key})
}

// UserIDByExternalID returns the id of the user whom the application knows by an id, or 0.
func (s *Store) UserIDByExternalID(ctx context.Context, externalID string) (model.UserID, error) {
	if !model.IsKey(externalID) {
		return 0, nil
	}
	return s.resolve(ctx, alias{text: externalID, external: true})
}

// UserID reads an argument that names a user. It is 0 if it names none.
func (s *Store) UserID(ctx context.Context, who Identity, id string) (model.UserID, error) {
	if externalID, ok := strings.CutPrefix(id, externalPrefix); ok && who.Service {
		return s.UserIDByExternalID(ctx, externalID)
	}
	return model.ParseUserID(id), nil
}

// BlogID reads an argument that names a blog. It is 0 if it names none.
func (s *Store) BlogID(ctx context.Context, who Identity, id string) (model.BlogID, error) {
	externalID, ok := strings.CutPrefix(id, externalPrefix)
	if !ok || !who.Service || !model.IsKey(externalID) {
		return model.ParseBlogID(id), nil
	}
	found, err := s.db.Ent.Blog.Query().Where(blog.ExternalID(externalID)).FirstID(ctx)
	return found, ent.MaskNotFound(err)
}

// resolve checks a cached alias against the user's row, which the tail keeps
// exact, so that aliases need no changes of their own.
func (s *Store) resolve(ctx context.Context, a alias) (model.UserID, error) {
	id, err := s.aliases.Get(ctx, a)
	if id == 0 {
		return 0, err
	}
	user, err := s.users.Get(ctx, id)
	if err != nil || (user != nil && a.names(user)) {
		return id, err
	}
	s.aliases.Forget(a)
	return s.aliases.Get(ctx, a)
}

func (s *Store) loadAliases(ctx context.Context, aliases []alias) (map[alias]model.UserID, error) {
	const query = `
		SELECT handle_key, false, id FROM users WHERE handle_key = ANY($1)
		UNION ALL
		SELECT external_id, true, id FROM users WHERE external_id = ANY($2)`
	texts := map[bool][]string{}
	for _, a := range aliases {
		texts[a.external] = append(texts[a.external], a.text)
	}
	var (
		ids = make(map[alias]model.UserID, len(aliases))
		a   alias
		id  model.UserID
	)
	dest := []any{&a.text, &a.external, postgres.Into(&id)}
	return ids, postgres.Each(ctx, s.db, query, []any{texts[false], texts[true]}, dest, func() { ids[a] = id })
}

// aliasSize allows for a key of ordinary length.
func aliasSize(model.UserID) int { return 64 }
