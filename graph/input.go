package graph

import (
	"github.com/99designs/gqlgen/graphql"

	"github.com/tributary-feed/tributary/graph/generated"
	"github.com/tributary-feed/tributary/internal/accounts"
	"github.com/tributary-feed/tributary/internal/blogs"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/model"
)

// profileEdit applies the fields that were given.
func profileEdit(input generated.ProfileInput) (accounts.Edit, error) {
	switch {
	case isNull(input.Handle):
		return nil, notOptional("handle")
	case isNull(input.Name):
		return nil, notOptional("name")
	case isNull(input.IsPrivate):
		return nil, notOptional("isPrivate")
	}
	return func(p *model.Profile) {
		setOrZero(&p.Handle, input.Handle)
		setOrZero(&p.Name, input.Name)
		setOrZero(&p.Bio, input.Bio)
		setOrZero(&p.IsPrivate, input.IsPrivate)
		set(&p.AvatarURL, input.AvatarURL)
		set(&p.Data, input.Data)
	}, nil
}

// bodyEdit applies the fields that were given.
func bodyEdit(input generated.BlogInput) blogs.Edit {
	return func(b *model.Body) {
		set(&b.Title, input.Title)
		setOrZero(&b.Content, input.Content)
		set(&b.Data, input.Data)
		if set(&b.ImageURLs, input.ImageUrls); len(b.ImageURLs) == 0 {
			b.ImageURLs = nil // One spelling of "none", so that equal bodies compare equal.
		}
	}
}

func set[T any](field *T, input graphql.Omittable[T]) {
	if input.IsSet() {
		*field = input.Value()
	}
}

func setOrZero[T any](field *T, input graphql.Omittable[*T]) {
	if input.IsSet() {
		*field = valueOf(input.Value())
	}
}

func isNull[T any](input graphql.Omittable[*T]) bool { return input.IsSet() && input.Value() == nil }

func notOptional(field string) error {
	return fault.Invalid(field, "cannot be null; omit it to keep its value")
}

// valueOf returns the zero value for null.
func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
